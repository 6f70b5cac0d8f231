import AttachIcon from '@mui/icons-material/AttachFile';
import DeleteIcon from '@mui/icons-material/DeleteOutlined';
import SaveIcon from '@mui/icons-material/FileDownloadOutlined';
import FileIcon from '@mui/icons-material/InsertDriveFileOutlined';
import { Box, Button, Stack, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { DragEvent, ReactNode } from 'react';
import type { Attachment } from '../../../main/features/cases/case-record.ts';
import { formatBytes } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { useToastOnError, useUndoableAction } from '../../components/use-action.ts';
import type { CaseProps } from './case-view.ts';
import { getImageQueryOptions } from './Markdown.tsx';
import { RowButton } from './RowButton.tsx';
import { useAttach } from './use-attach.ts';

function AttachmentRow({ id, attachment }: { id: number; attachment: Attachment }): ReactNode {
  const { id: attachmentId, name, sha256, size, imageType, caption, addedBy, addedAt } = attachment;
  const perform = useUndoableAction();
  const attempt = useToastOnError();
  const { data: picture, error } = useQuery({ ...getImageQueryOptions(id, sha256), enabled: imageType !== null });
  const saveAttachment = (): unknown =>
    attempt(files.save(name, (path) => client.caseFiles.save.mutate({ id, attachmentId, path })));
  return (
    <Stack
      direction="row"
      sx={{ alignItems: 'center', gap: 0.5, px: 1.5, py: 1, borderTop: 1, borderColor: 'divider' }}
    >
      <Box
        sx={{
          display: 'grid',
          placeItems: 'center',
          width: 56,
          height: 56,
          mr: 1,
          flexShrink: 0,
          borderRadius: 1,
          overflow: 'hidden',
          bgcolor: 'action.hover',
        }}
      >
        {picture ? (
          <Box component="img" src={picture} alt="" sx={{ width: 56, height: 56, objectFit: 'cover' }} />
        ) : (
          <FileIcon color="action" />
        )}
      </Box>
      <Box sx={{ flex: 1, overflowWrap: 'anywhere' }}>
        <bdi>{name}</bdi>
        {caption && ` · ${caption}`}
        <Typography variant="body2" color="textSecondary">
          {formatBytes(size)} · {addedBy} · <Time timeUs={addedAt} precision="minute" />
          <br />
          SHA-256 <Mono>{sha256}</Mono>
        </Typography>
        {error && (
          <Typography variant="body2" color="error">
            {error.message}
          </Typography>
        )}
      </Box>
      <RowButton title={`Save ${name}`} icon={SaveIcon} onClick={saveAttachment} />
      <RowButton
        title={`Remove ${name}`}
        icon={DeleteIcon}
        onClick={() => perform(client.caseFiles.detach.mutate({ id, attachmentId }))}
      />
    </Stack>
  );
}

export function Attachments({ caseView: { id, attachments } }: CaseProps): ReactNode {
  const attachFiles = useAttach(id);
  const attachButton = <Button onClick={() => attachFiles()}>Attach files…</Button>;

  function onDrop(event: DragEvent): void {
    event.preventDefault();
    void attachFiles([...event.dataTransfer.files]);
  }

  return (
    <Box onDragOver={(event) => event.preventDefault()} onDrop={onDrop} sx={{ flexGrow: 1 }}>
      {attachments.length === 0 ? (
        <EmptyState icon={AttachIcon} title="No attachments" actions={attachButton}>
          Drop screenshots, captures or any other files here. The case keeps a copy of each under its SHA-256.
        </EmptyState>
      ) : (
        <Panel
          disablePadding
          title="Attachments"
          subtitle="Checked against their hashes whenever they leave"
          actions={attachButton}
        >
          {attachments.map((attachment) => (
            <AttachmentRow key={attachment.id} id={id} attachment={attachment} />
          ))}
        </Panel>
      )}
    </Box>
  );
}
