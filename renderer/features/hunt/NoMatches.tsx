import ErrorIcon from '@mui/icons-material/ErrorOutlined';
import SearchOffIcon from '@mui/icons-material/SearchOff';
import UploadIcon from '@mui/icons-material/UploadFileOutlined';
import { Button } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { useImport } from '../../components/use-import.ts';
import type { HuntState } from './use-hunt.ts';

export function NoMatches({ hunt, errorMessage }: { hunt: HuntState; errorMessage?: string }): ReactNode {
  const { chooseFiles } = useImport();
  const storedFlowCount = useQuery(api.flows.totals.queryOptions({ query: '' })).data?.flows;
  const { query, from, to } = hunt.search;
  if (errorMessage)
    return (
      <EmptyState icon={ErrorIcon} title="This search cannot be run">
        {errorMessage}
      </EmptyState>
    );
  if (storedFlowCount === undefined) return null;
  if (storedFlowCount === 0) {
    return (
      <EmptyState
        icon={UploadIcon}
        title="No flows to hunt in yet"
        actions={
          <Button variant="contained" onClick={chooseFiles}>
            Import files
          </Button>
        }
      >
        Drop a capture, a flow table or a Zeek or Suricata log anywhere on this window.
      </EmptyState>
    );
  }
  const actions = (
    <>
      {(from ?? to) !== undefined && <Button onClick={() => hunt.setRange({})}>Search all time</Button>}
      {query && <Button onClick={() => hunt.runQuery('')}>Clear the query</Button>}
    </>
  );
  return (
    <EmptyState icon={SearchOffIcon} title="No flow matches" actions={actions}>
      The workspace holds {pluralize(storedFlowCount, 'flow')}. Text must match whole: use * for the rest, as in
      server_name:*example*.
    </EmptyState>
  );
}
