import { Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { formatOwners, type Period } from '../../../main/shared/flows/address-owners.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { useTimeFormatter } from '../../components/Time.tsx';

const MAX_OWNERS = 4;

/** Shows an address's owners during a period, the files that name them, and its GeoIP data. */
export function HostNotes({ address, first, last }: Period & { address: string }): ReactNode {
  const clock = useTimeFormatter();
  const host = useQuery(api.hosts.describe.queryOptions({ address, first, last })).data;
  const owners = formatOwners(host?.holders ?? [], { first, last }, clock);
  const hiddenCount = owners.length - MAX_OWNERS;
  const notes = [
    host?.isGateway && 'A gateway, shared by many machines',
    ...owners.slice(0, MAX_OWNERS),
    [host?.owner, host?.country].filter(Boolean).join(' · '),
  ].filter(Boolean);
  return (
    <Typography variant="caption" component="div" color="textSecondary" sx={{ overflowWrap: 'anywhere' }}>
      {notes.map((note, index) => (
        <div key={index}>{note}</div>
      ))}
      {hiddenCount > 0 && `${pluralize(hiddenCount, 'more owner')} on the host page`}
    </Typography>
  );
}
