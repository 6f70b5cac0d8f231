import CloseIcon from '@mui/icons-material/Close';
import { Button, IconButton, Table, TableBody, TableCell, TableRow } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { UnreadFile } from '../../../main/features/sources/unread-files.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { Panel } from '../../components/Panel.tsx';
import { useToastOnError, useUndoableAction } from '../../components/use-action.ts';
import { ImportOptionsDialog, isAmbiguousFormatError } from './ImportOptionsDialog.tsx';
import { MappingDialog } from './mappings/MappingDialog.tsx';

const MAX_LISTED_FILES = 20;

function FailedImportRow({ file: { path, cause, code } }: { file: UnreadFile }): ReactNode {
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const toastOnError = useToastOnError();
  const name = path.replace(/^.*[\\/]/, '');
  const needsMapping = code === 'unknown-columns';
  const isAmbiguous = isAmbiguousFormatError(code);
  const reason = cause.replace(/^./, (firstLetter) => firstLetter.toUpperCase());
  const runAction = useUndoableAction();
  const dismissFile = (): Promise<boolean> => toastOnError(client.sources.dismissUnread.mutate({ paths: [path] }));
  const addRelayList = async (): Promise<boolean> =>
    (await runAction(client.relays.add.mutate({ path }))) && dismissFile();
  const onClose = (): void => setIsDialogOpen(false);
  return (
    <TableRow>
      <TableCell sx={{ overflowWrap: 'anywhere', fontWeight: 500, width: '22%' }}>{name}</TableCell>
      <TableCell sx={{ overflowWrap: 'anywhere' }}>{reason}</TableCell>
      <TableCell align="right" sx={{ whiteSpace: 'nowrap' }}>
        {(needsMapping || isAmbiguous) && (
          <Button onClick={() => setIsDialogOpen(true)}>
            {needsMapping ? 'Map its columns…' : 'Set import options…'}
          </Button>
        )}
        {code === 'relay-list' && <Button onClick={addRelayList}>Add as a relay list</Button>}
        <IconButton aria-label={`Dismiss ${name}`} onClick={dismissFile}>
          <CloseIcon />
        </IconButton>
        {isDialogOpen && needsMapping && (
          <MappingDialog
            file={{ path, name }}
            onSaved={() => toastOnError(client.sources.import.mutate({ paths: [path] }))}
            onClose={onClose}
          />
        )}
        {isDialogOpen && isAmbiguous && (
          <ImportOptionsDialog
            title={`Read ${name}`}
            note={reason}
            onSubmit={(options) => toastOnError(client.sources.import.mutate({ ...options, paths: [path] }))}
            onClose={onClose}
          />
        )}
      </TableCell>
    </TableRow>
  );
}

export function FailedImportsPanel(): ReactNode {
  const { data: unread } = useSuspenseQuery(api.sources.unread.queryOptions());
  const toastOnError = useToastOnError();
  if (unread.length === 0) return null;
  const dismissAll = (): unknown =>
    toastOnError(client.sources.dismissUnread.mutate({ paths: unread.map(({ path }) => path) }));
  return (
    <Panel
      title="Not imported"
      subtitle={`${pluralize(unread.length, 'file')}${unread.length > MAX_LISTED_FILES ? `, the latest ${MAX_LISTED_FILES} shown` : ''}`}
      disablePadding
      actions={unread.length > 1 && <Button onClick={dismissAll}>Dismiss all</Button>}
      sx={{ borderColor: 'warning.main' }}
    >
      <Table>
        <TableBody>
          {unread.slice(0, MAX_LISTED_FILES).map((file) => (
            <FailedImportRow key={file.path} file={file} />
          ))}
        </TableBody>
      </Table>
    </Panel>
  );
}
