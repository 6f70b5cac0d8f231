import { Alert, Link } from '@mui/material';
import type { ReactNode } from 'react';
import { Link as RouterLink } from 'react-router';
import { pluralize } from '../../main/shared/format/format.ts';
import { useClusterStatus } from '../components/use-cluster.ts';

function getNoticeText({ data, error }: ReturnType<typeof useClusterStatus>): string | null {
  if (error) return 'The cluster is not responding';
  if (data?.unfinishedCount) return `${pluralize(data.unfinishedCount, 'source')} not fully scored`;
  return data?.unsyncedCount ? 'Alerts are behind the cluster' : null;
}

/** Warns in the navigation when the cluster is unreachable, or its scores or alerts are incomplete. */
export function ClusterNotice(): ReactNode {
  const status = useClusterStatus();
  const notice = getNoticeText(status);
  return (
    notice && (
      <Alert role="status" icon={false} severity={status.error ? 'error' : 'warning'} sx={{ mb: 0.5, px: 1, py: 0 }}>
        <Link component={RouterLink} to="/sources?tab=cluster" color="inherit" variant="body2">
          {notice}
        </Link>
      </Alert>
    )
  );
}
