import { Box, Button, Stack, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { SkippedFile } from '../../../main/shared/api/feeds.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { client, type Outputs } from '../../bridge/api.ts';
import { Mono } from '../../components/Mono.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { ImportOptionsDialog, isAmbiguousFormatError } from '../sources/ImportOptionsDialog.tsx';
import { MappingDialog } from '../sources/mappings/MappingDialog.tsx';

type Feed = Outputs['feeds']['list'][number];

function isFixable({ code }: SkippedFile): boolean {
  return code === 'unknown-columns' || isAmbiguousFormatError(code);
}

/** Files that were skipped for one reason, and the dialog that makes them readable. */
function SkippedGroup({ feed, files }: { feed: Feed; files: SkippedFile[] }): ReactNode {
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const toastOnError = useToastOnError();
  const [{ name, cause, code }] = files;
  const needsMapping = code === 'unknown-columns';
  const onClose = (): void => setIsDialogOpen(false);
  return (
    <Stack direction="row" sx={{ alignItems: 'center', gap: 1, mt: 0.5 }}>
      <Typography variant="inherit" color="textSecondary" sx={{ flex: 1, overflowWrap: 'anywhere' }}>
        <Mono>{files.map((file) => file.name).join(', ')}</Mono>: {cause}
      </Typography>
      {isFixable(files[0]) && (
        <Button onClick={() => setIsDialogOpen(true)}>
          {needsMapping ? 'Map its columns…' : 'Set import options…'}
        </Button>
      )}
      {isDialogOpen && needsMapping && (
        <MappingDialog file={{ path: `${feed.target}/${name}`, name }} onClose={onClose} />
      )}
      {isDialogOpen && !needsMapping && (
        <ImportOptionsDialog
          title={`Read ${name}`}
          note={`This applies to every file in ${feed.target} that is read from now on.`}
          timeZone={feed.reading.timeZone}
          onSubmit={(readOptions) => toastOnError(client.feeds.watch.mutate({ ...readOptions, folder: feed.target }))}
          onClose={onClose}
        />
      )}
    </Stack>
  );
}

export function SkippedFiles({ feed }: { feed: Feed }): ReactNode {
  const files = feed.skippedFiles;
  if (files.length === 0) return null;
  return (
    <Box component="details" open={files.some(isFixable)} sx={{ pl: 4.5, pt: 1, summary: { cursor: 'pointer' } }}>
      <summary>{pluralize(files.length, 'file')} not being read</summary>
      {[...Map.groupBy(files, ({ cause }) => cause)].map(([cause, group]) => (
        <SkippedGroup key={cause} feed={feed} files={group} />
      ))}
    </Box>
  );
}
