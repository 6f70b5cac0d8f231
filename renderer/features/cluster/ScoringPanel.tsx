import WorkersIcon from '@mui/icons-material/DnsOutlined';
import { Table, TableBody, TableCell, TableRow } from '@mui/material';
import type { ReactNode } from 'react';
import { formatCount, toTitle } from '../../../main/shared/format/format.ts';
import type { Outputs } from '../../bridge/api.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Panel } from '../../components/Panel.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';

type ClusterStatus = NonNullable<Outputs['cluster']['status']>;

function formatScoringState({ state, pendingParts, isStale }: ClusterStatus['sources'][number]): string {
  const pendingText = pendingParts.length > 0 ? `: waiting for part ${pendingParts.join(', ')}` : '';
  return (
    toTitle(state) + pendingText + (isStale ? ', with other lists, settings or models than this workspace has' : '')
  );
}

export function ScoringPanel({ sources, sourceCount }: Pick<ClusterStatus, 'sources' | 'sourceCount'>): ReactNode {
  const truncationNote =
    sourceCount > sources.length ? ` These are the latest ${sources.length} of ${formatCount(sourceCount)}.` : '';
  return (
    <Panel
      title="Scoring"
      subtitle={`The screens show a flow once a worker has scored it.${truncationNote}`}
      disablePadding
    >
      {sources.length === 0 ? (
        <EmptyState icon={WorkersIcon} title="Nothing is scored yet">
          Attach indices or run <Mono>nightjar cluster load</Mono>. Then run <Mono>nightjar cluster score</Mono> on one
          machine or many.
        </EmptyState>
      ) : (
        <Table>
          <TableHeader
            titles={['Source', 'State', 'Loaded', 'Scored', 'Flagged']}
            numericTitles={['Loaded', 'Scored', 'Flagged']}
          />
          <TableBody>
            {sources.map((source) => (
              <TableRow key={source.id}>
                <TableCell sx={{ overflowWrap: 'anywhere' }}>{source.name}</TableCell>
                <TableCell sx={{ color: source.state === 'scored' ? undefined : 'warning.main' }}>
                  {formatScoringState(source)}
                </TableCell>
                {[source.flowCount, source.scoredCount, source.flaggedCount].map((count, index) => (
                  <TableCell key={index} align="right">
                    {formatCount(count)}
                  </TableCell>
                ))}
              </TableRow>
            ))}
          </TableBody>
        </Table>
      )}
    </Panel>
  );
}
