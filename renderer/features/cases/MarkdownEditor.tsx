import { Box, Button, OutlinedInput, Stack } from '@mui/material';
import { type KeyboardEvent, type ReactNode, useState, useTransition } from 'react';
import type { Attachment } from '../../../main/features/cases/case-record.ts';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { SegmentedControl } from '../../components/forms/SegmentedControl.tsx';
import { type UndoableResult, useUndoableAction } from '../../components/use-action.ts';
import type { CaseProps } from './case-view.ts';
import { Markdown } from './Markdown.tsx';
import { useAttach } from './use-attach.ts';

interface MarkdownEditorProps extends CaseProps {
  label: string;
  /** Distinguishes this draft from the case's others in session storage. */
  draftName: string;
  savedText?: string;
  submitLabel: string;
  onSave: (text: string) => Promise<UndoableResult>;
  /** Called after a save or a cancel. Without it, the editor stays open. */
  onDone?: () => void;
}

function formatImageLink({ name, sha256 }: Pick<Attachment, 'name' | 'sha256'>): string {
  return `\n\n![${name.replace(/[[\]\\*_`]/g, '\\$&')}](${sha256})`;
}

/** A Markdown editor with a preview. The draft persists across navigation. */
export function MarkdownEditor({
  caseView,
  label,
  draftName,
  savedText = '',
  submitLabel,
  onSave,
  onDone,
}: MarkdownEditorProps): ReactNode {
  const perform = useUndoableAction();
  const attachFiles = useAttach(caseView.id);
  const storageKey = `draft ${caseView.uuid} ${draftName}`;
  const [text, setText] = useState(() => sessionStorage.getItem(storageKey) ?? savedText);
  const [mode, setMode] = useState<'write' | 'preview'>('write');
  const [isSaving, startTransition] = useTransition();
  const isUnchanged = text.trim() === savedText.trim();

  function updateDraft(draftText: string): void {
    setText(draftText);
    sessionStorage.setItem(storageKey, draftText);
  }

  function discardDraft(): void {
    sessionStorage.removeItem(storageKey);
    setText(savedText);
    setMode('write');
    onDone?.();
  }

  const saveDraft = (): void => startTransition(async () => void ((await perform(onSave(text))) && discardDraft()));
  const insertImages = (images: Pick<Attachment, 'name' | 'sha256' | 'imageType'>[]): void =>
    updateDraft(
      (
        (sessionStorage.getItem(storageKey) ?? text) +
        images
          .filter((attachment) => attachment.imageType)
          .map(formatImageLink)
          .join('')
      ).trimStart(),
    );
  const onKeyDown = ({ key: pressedKey, ctrlKey, metaKey }: KeyboardEvent): unknown =>
    pressedKey === 'Enter' && (ctrlKey || metaKey) && !isUnchanged && !isSaving && saveDraft();
  const pictures = caseView.attachments.filter(({ imageType }) => imageType);
  return (
    <Stack sx={{ gap: 1 }}>
      {mode === 'write' ? (
        <OutlinedInput
          multiline
          minRows={3}
          maxRows={24}
          autoFocus={!!onDone}
          placeholder="Markdown. Ctrl+Enter saves."
          inputProps={{ 'aria-label': label }}
          value={text}
          onChange={({ target }) => updateDraft(target.value)}
          onKeyDown={onKeyDown}
        />
      ) : (
        <Box sx={{ minHeight: 68, p: 1.25, border: 1, borderColor: 'divider', borderRadius: 1 }}>
          <Markdown caseView={caseView} text={text} />
        </Box>
      )}
      <Stack direction="row" sx={{ gap: 1 }}>
        <SegmentedControl label={`View: ${label}`} options={['write', 'preview']} value={mode} onChange={setMode} />
        <MenuButton
          options={[
            { label: 'From a file…', run: async () => insertImages(await attachFiles()) },
            ...pictures.map((picture) => ({ label: picture.name, run: () => insertImages([picture]) })),
          ]}
        >
          Image
        </MenuButton>
        <Box sx={{ flex: 1 }} />
        {onDone && <Button onClick={discardDraft}>Cancel</Button>}
        <Button variant="contained" disabled={isUnchanged || isSaving} onClick={saveDraft}>
          {submitLabel}
        </Button>
      </Stack>
    </Stack>
  );
}
