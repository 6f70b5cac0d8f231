import DeleteIcon from '@mui/icons-material/DeleteOutlined';
import EditIcon from '@mui/icons-material/EditOutlined';
import { Box, Stack, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { Note } from '../../../main/features/cases/case-record.ts';
import { client } from '../../bridge/api.ts';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import type { CaseProps } from './case-view.ts';
import { Markdown } from './Markdown.tsx';
import { MarkdownEditor } from './MarkdownEditor.tsx';
import { RowButton } from './RowButton.tsx';

function NoteItem({ caseView, note }: CaseProps & { note: Note }): ReactNode {
  const perform = useUndoableAction();
  const [isEditing, setIsEditing] = useState(false);
  const editNote = (text: string | null): ReturnType<typeof client.cases.editNote.mutate> =>
    client.cases.editNote.mutate({ id: caseView.id, noteId: note.id, text });
  return (
    <Box component="article" sx={{ mt: 1.5, pt: 0.75, borderTop: 1, borderColor: 'divider' }}>
      <Stack direction="row" sx={{ alignItems: 'center', mb: 0.25 }}>
        <Typography variant="body2" color="textSecondary" sx={{ flex: 1 }}>
          <Box component="b" sx={{ color: 'text.primary', fontWeight: 600 }}>
            {note.author}
          </Box>{' '}
          · <Time timeUs={note.writtenAt} precision="minute" />
          {note.editedAt !== null && ' · edited'}
          {note.happenedAt !== null && (
            <>
              {' '}
              · an event of <Time timeUs={note.happenedAt} />
            </>
          )}
        </Typography>
        <RowButton title="Edit the note" icon={EditIcon} onClick={() => setIsEditing(true)} />
        <RowButton title="Remove the note" icon={DeleteIcon} onClick={() => perform(editNote(null))} />
      </Stack>
      {isEditing ? (
        <MarkdownEditor
          caseView={caseView}
          label="Note"
          draftName={`note ${note.id}`}
          savedText={note.text}
          submitLabel="Save"
          onSave={editNote}
          onDone={() => setIsEditing(false)}
        />
      ) : (
        <Markdown caseView={caseView} text={note.text} />
      )}
    </Box>
  );
}

export function Notes({ caseView }: CaseProps): ReactNode {
  return (
    <Panel title="Notes" subtitle={caseView.notes.length > 1 && 'Newest first'}>
      <MarkdownEditor
        caseView={caseView}
        label="New note"
        draftName="new note"
        submitLabel="Add note"
        onSave={(text) => client.cases.addNote.mutate({ id: caseView.id, text })}
      />
      {caseView.notes.toReversed().map((note) => (
        <NoteItem key={note.id} caseView={caseView} note={note} />
      ))}
    </Panel>
  );
}
