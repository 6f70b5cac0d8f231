import { Alert, Stack, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { PromotionPreview, VerdictChange } from '../../../main/features/models/promotion-preview.ts';
import { formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { TableHeader } from '../../components/TableHeader.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';

const MAX_LISTED_SOURCES = 3;

function formatHosts({ hostCount, topHosts }: VerdictChange): string {
  const unlistedCount = hostCount - topHosts.length;
  return topHosts.join(', ') + (unlistedCount > 0 ? ` and ${formatCount(unlistedCount)} more` : '') || 'No addresses';
}

/** Shows how promoting a model would change the workspace's verdicts. */
export function VerdictChanges({
  preview: { flowCount, changes, recategorisedCount, skipped },
}: {
  preview: PromotionPreview;
}): ReactNode {
  const changedCount = changes.reduce((sum, change) => sum + change.flowCount, 0);
  if (flowCount === 0)
    return <Typography>The workspace has no flows yet. The model will score later imports.</Typography>;
  return (
    <Stack sx={{ gap: 1 }}>
      <Typography>
        {changedCount === 0 ? 'None' : formatCount(changedCount)} of {pluralize(flowCount, 'flow')} would get another
        verdict.
        {recategorisedCount > 0 &&
          ` ${pluralize(recategorisedCount, 'flagged flow')} would get another estimated activity.`}
      </Typography>
      {changes.length > 0 && (
        <Table aria-label="Verdicts that would change">
          <TableHeader titles={['Now', 'Would be', 'Flows', 'Hosts']} numericTitles={['Flows']} />
          <TableBody>
            {changes.map((change) => (
              <TableRow key={`${change.from} ${change.to}`}>
                <TableCell>
                  <VerdictChip verdict={change.from} />
                </TableCell>
                <TableCell>
                  <VerdictChip verdict={change.to} />
                </TableCell>
                <TableCell align="right">{formatCount(change.flowCount)}</TableCell>
                <TableCell sx={{ overflowWrap: 'anywhere' }}>{formatHosts(change)}</TableCell>
              </TableRow>
            ))}
          </TableBody>
        </Table>
      )}
      {skipped.length > 0 && (
        <Alert severity="warning" role="note" sx={{ overflowWrap: 'anywhere' }}>
          {skipped.slice(0, MAX_LISTED_SOURCES).map(({ source, reason }, index) => (
            <div key={index}>
              <b>{source}</b>. {reason}.
            </div>
          ))}
          {skipped.length > MAX_LISTED_SOURCES &&
            `And ${formatCount(skipped.length - MAX_LISTED_SOURCES)} more like these.`}
        </Alert>
      )}
    </Stack>
  );
}
