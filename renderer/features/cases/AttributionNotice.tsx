import { Alert, Button, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { Mono } from '../../components/Mono.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import type { CaseProps } from './case-view.ts';

/** Offers to update the stored attribution when the current host files or network settings differ from it. */
export function AttributionNotice({ caseView }: CaseProps): ReactNode {
  const { id, status, attributionChanges, attributionChangeCount } = caseView;
  const perform = useUndoableAction();
  const [isReviewing, setIsReviewing] = useState(false);
  if (attributionChangeCount === 0) return null;
  const hiddenCount = attributionChangeCount - attributionChanges.length;
  return (
    <>
      <Alert severity="info" role="note" action={<Button onClick={() => setIsReviewing(true)}>Review…</Button>}>
        The current host files and networks differ from this case’s attribution for{' '}
        {pluralize(attributionChangeCount, 'endpoint')}.
      </Alert>
      {isReviewing && (
        <FormDialog
          wide
          title="Update the attribution"
          submitLabel="Update"
          disabled={status === 'closed'}
          onSubmit={() => perform(client.cases.updateAttribution.mutate({ id }))}
          onClose={() => setIsReviewing(false)}
        >
          <Typography>
            Update only if the current data is true of the time of the traffic.
            {status === 'closed' && ' Reopen the case first.'}
          </Typography>
          <Table aria-label="Attribution changes">
            <TableHeader titles={['Address', 'In the case', 'Current']} />
            <TableBody>
              {attributionChanges.map(({ address, stored, current }) => (
                <TableRow key={address}>
                  <TableCell>
                    <Mono>{address}</Mono>
                  </TableCell>
                  <TableCell>{stored}</TableCell>
                  <TableCell>{current}</TableCell>
                </TableRow>
              ))}
            </TableBody>
          </Table>
          {hiddenCount > 0 && <Typography color="textSecondary">And {formatCount(hiddenCount)} more.</Typography>}
        </FormDialog>
      )}
    </>
  );
}
