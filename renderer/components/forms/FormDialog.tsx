import { Button, Dialog, DialogActions, DialogContent, DialogTitle } from '@mui/material';
import { type ReactNode, type SyntheticEvent, useState, useTransition } from 'react';

interface FormDialogProps {
  title: string;
  submitLabel: string;
  disabled?: boolean;
  wide?: boolean;
  /** The dialog closes if this resolves to true. Otherwise it stays open with its input. */
  onSubmit: () => Promise<boolean>;
  onClose: () => void;
  children: ReactNode;
}

/** A modal form. After any input, a backdrop click does not close it. Render it only while it is open. */
export function FormDialog({
  title,
  submitLabel,
  disabled,
  wide,
  onSubmit,
  onClose,
  children,
}: FormDialogProps): ReactNode {
  const [isSubmitting, startSubmit] = useTransition();
  const [isEdited, setIsEdited] = useState(false);

  function handleClose(_: unknown, reason: 'backdropClick' | 'escapeKeyDown'): void {
    if (reason !== 'backdropClick' || !isEdited) onClose();
  }

  function handleSubmit(event: SyntheticEvent): void {
    event.preventDefault();
    startSubmit(async () => {
      if (await onSubmit()) onClose();
    });
  }

  return (
    <Dialog open onClose={handleClose} onInput={() => setIsEdited(true)} {...(wide && { maxWidth: 'md' })}>
      <form onSubmit={handleSubmit} style={{ display: 'contents' }}>
        <DialogTitle>{title}</DialogTitle>
        <DialogContent sx={{ display: 'flex', flexDirection: 'column', gap: 1.75 }}>{children}</DialogContent>
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="contained" disabled={disabled || isSubmitting}>
            {submitLabel}
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}
