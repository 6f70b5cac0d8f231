import AddIcon from '@mui/icons-material/Add';
import DeleteIcon from '@mui/icons-material/DeleteOutlined';
import {
  Button,
  IconButton,
  Link,
  Table,
  TableBody,
  TableCell,
  TableHead,
  TableRow,
  Tooltip,
  Typography,
} from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ComponentType, type ReactNode, useState } from 'react';
import { Link as RouteLink } from 'react-router';
import type { Suppression } from '../../../../main/features/alerts/suppressions/suppressions.ts';
import { formatCount, formatEndpoint, formatProtocol } from '../../../../main/shared/format/format.ts';
import { api, client } from '../../../bridge/api.ts';
import { Mono } from '../../../components/Mono.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { createHuntLink } from '../../../components/time-range.ts';
import { Time } from '../../../components/Time.tsx';
import { useUndoableAction } from '../../../components/use-action.ts';
import { SanctionDialog } from './SanctionDialog.tsx';
import { SuppressDialog } from './SuppressDialog.tsx';

interface RulesPanelProps {
  title: string;
  isSanctioned: boolean;
  headings: [reason: string, scope: string];
  addLabel: string;
  emptyMessage: string;
  AddDialog: ComponentType<{ onClose: () => void }>;
}

export function SuppressionsPanel(): ReactNode {
  return (
    <RulesPanel
      title="Suppressions"
      isSanctioned={false}
      headings={['Reason', 'Query']}
      addLabel="Add a suppression"
      emptyMessage="Nothing is suppressed. A suppression keeps flows that match a query out of Triage, and counts what it hides."
      AddDialog={SuppressDialog}
    />
  );
}

export function SanctionedVpnsPanel(): ReactNode {
  return (
    <RulesPanel
      title="Sanctioned VPNs"
      isSanctioned
      headings={['Name', 'Endpoints']}
      addLabel="Sanction a VPN"
      emptyMessage="None yet. Name your organisation’s own VPN gateways, so that only other tunnels raise alerts."
      AddDialog={SanctionDialog}
    />
  );
}

function RulesPanel({ title, isSanctioned, headings, addLabel, emptyMessage, AddDialog }: RulesPanelProps): ReactNode {
  const [isAdding, setIsAdding] = useState(false);
  const { data = [] } = useQuery(api.suppressions.list.queryOptions(undefined, { throwOnError: true }));
  const rules = data.filter((rule) => (rule.sanctioned !== null) === isSanctioned);
  return (
    <Panel
      title={title}
      disablePadding={rules.length > 0}
      actions={
        <Button startIcon={<AddIcon />} onClick={() => setIsAdding(true)}>
          {addLabel}
        </Button>
      }
    >
      {rules.length === 0 ? (
        <Typography color="textSecondary">{emptyMessage}</Typography>
      ) : (
        <Table>
          <TableHead>
            <TableRow>
              {[...headings, 'Added', 'Expires'].map((heading) => (
                <TableCell key={heading}>{heading}</TableCell>
              ))}
              <TableCell align="right">Flows hidden</TableCell>
              <TableCell component="td" padding="checkbox" />
            </TableRow>
          </TableHead>
          <TableBody>
            {rules.map((rule) => (
              <RuleRow key={rule.id} rule={rule} />
            ))}
          </TableBody>
        </Table>
      )}
      {isAdding && <AddDialog onClose={() => setIsAdding(false)} />}
    </Panel>
  );
}

function RuleRow({ rule }: { rule: Suppression }): ReactNode {
  const perform = useUndoableAction();
  const endpoints = rule.sanctioned?.map(
    ({ gateway, port, proto }) => `${formatEndpoint(gateway, port)} ${formatProtocol(proto)}`,
  );
  return (
    <TableRow>
      <TableCell sx={{ overflowWrap: 'anywhere' }}>{rule.reason}</TableCell>
      <TableCell sx={{ overflowWrap: 'anywhere' }}>
        <Link component={RouteLink} to={createHuntLink(rule.query)}>
          <Mono>{endpoints?.join(', ') ?? rule.query}</Mono>
        </Link>
      </TableCell>
      <TableCell>
        <Time timeUs={rule.createdAt} precision="day" /> by {rule.createdBy}
      </TableCell>
      <TableCell sx={{ color: rule.expired ? 'warning.main' : undefined }}>
        {rule.expired && 'Expired '}
        {rule.expiresAt === null ? 'Never' : <Time timeUs={rule.expiresAt} precision="minute" />}
      </TableCell>
      <TableCell align="right">{formatCount(rule.hits)}</TableCell>
      <TableCell padding="checkbox">
        <Tooltip title="Remove, and return its flows to Triage">
          <IconButton onClick={() => perform(client.suppressions.remove.mutate({ id: rule.id }))}>
            <DeleteIcon />
          </IconButton>
        </Tooltip>
      </TableCell>
    </TableRow>
  );
}
