import { TextField } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { UndoableResult } from '../use-action.ts';
import { FormDialog } from './FormDialog.tsx';
import { useNameConflict } from './use-name-conflict.tsx';

interface TextDialogProps {
  title: string;
  /** Maps each field's label to its initial text. */
  fields: Record<string, string>;
  /** `replace` is true if the first field's name is in use, and the analyst chose to replace that item. */
  send: (texts: string[], replace: boolean) => Promise<UndoableResult>;
  onClose: () => void;
}

export function TextDialog({ title, fields, send, onClose }: TextDialogProps): ReactNode {
  const [texts, setTexts] = useState(Object.values(fields));
  const { isConflicting, warning, save } = useNameConflict(texts[0]);
  return (
    <FormDialog
      title={title}
      submitLabel={isConflicting ? 'Replace' : 'Save'}
      onSubmit={() => save((replace) => send(texts, replace))}
      onClose={onClose}
    >
      {Object.keys(fields).map((label, index) => (
        <TextField
          key={label}
          autoFocus={index === 0}
          label={label}
          value={texts[index]}
          onChange={({ target }) => setTexts(texts.with(index, target.value))}
        />
      ))}
      {warning}
    </FormDialog>
  );
}
