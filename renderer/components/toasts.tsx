import DoneIcon from '@mui/icons-material/CheckCircleOutlined';
import CloseIcon from '@mui/icons-material/Close';
import ErrorIcon from '@mui/icons-material/ErrorOutlined';
import WarningIcon from '@mui/icons-material/WarningAmberOutlined';
import { Button, IconButton, Paper, Snackbar, Typography } from '@mui/material';
import { createContext, type ReactNode, use, useCallback, useState } from 'react';
import { formatError } from '../../main/shared/errors.ts';
import { useCommands } from './commands.tsx';
import { ShortcutKeys } from './ShortcutKeys.tsx';

export interface Toast {
  message: string;
  /** An error toast stays until it is dismissed. */
  isError?: boolean;
  isWarning?: boolean;
  /** Run by the toast's Undo button, or later by Ctrl+Z, most recent first. */
  undo?: () => Promise<unknown>;
  link?: { title: string; open: () => void };
}

const AUTO_HIDE_MS = 6000;
const ToastContext = createContext<(toast: Toast) => void>(() => {});

export function useToast(): (toast: Toast) => void {
  return use(ToastContext);
}

export function createErrorToast(error: unknown): Toast {
  return { message: formatError(error), isError: true };
}

/** The first segment of the route. */
function getCurrentScreen(): string {
  return location.hash.split(/[/?]/)[1] ?? '';
}

export function ToastProvider({ children }: { children: ReactNode }): ReactNode {
  const [current, setCurrent] = useState<{ toast: Toast; serial: number; prefix?: string }>();
  const [undoStack, setUndoStack] = useState<{ toast: Toast; screen: string }[]>([]);

  const showToast = useCallback((toast: Toast) => {
    setCurrent({ toast, serial: performance.now() });
    if (toast.undo) setUndoStack((previous) => [...previous, { toast, screen: getCurrentScreen() }]);
  }, []);

  function undoAction(toast: Toast | undefined): void {
    setUndoStack((previous) => previous.filter((other) => other.toast !== toast));
    toast?.undo?.().then(
      () => showToast({ message: `Undone: ${toast.message}` }),
      (error: unknown) => showToast(createErrorToast(error)),
    );
  }

  /** For an action from another screen, the first press shows its toast again and the second press undoes it. */
  function undoLatest(): void {
    const latest = undoStack.at(-1);
    if (!latest || latest.screen === getCurrentScreen() || current?.toast === latest.toast) undoAction(latest?.toast);
    else setCurrent({ toast: latest.toast, serial: performance.now(), prefix: 'Last action, on another screen: ' });
  }

  useCommands('General', [{ title: 'Undo', keys: ['mod+z', 'z'], run: undoLatest, disabled: undoStack.length === 0 }]);

  return (
    <ToastContext value={showToast}>
      {children}
      {current && (
        <ToastView
          key={current.serial}
          toast={current.toast}
          prefix={current.prefix}
          onUndo={undoAction}
          onClose={() => setCurrent(undefined)}
        />
      )}
    </ToastContext>
  );
}

interface ToastViewProps {
  toast: Toast;
  prefix?: string;
  onUndo: (toast: Toast) => void;
  onClose: () => void;
}

function ToastView({ toast, prefix, onUndo, onClose }: ToastViewProps): ReactNode {
  return (
    <Snackbar
      open
      anchorOrigin={{ vertical: 'bottom', horizontal: 'center' }}
      autoHideDuration={toast.isError ? null : AUTO_HIDE_MS}
      transitionDuration={0}
      onClose={(_, reason) => reason !== 'clickaway' && onClose()}
    >
      <Paper
        role={toast.isError ? 'alert' : 'status'}
        variant="outlined"
        sx={{
          display: 'flex',
          alignItems: 'center',
          gap: 1,
          maxWidth: 680,
          p: 0.5,
          pl: 1.5,
          boxShadow: 6,
          bgcolor: 'background.raised',
        }}
      >
        {toast.isError ? (
          <ErrorIcon color="error" />
        ) : toast.isWarning ? (
          <WarningIcon color="warning" />
        ) : (
          <DoneIcon color="success" />
        )}
        <Typography sx={{ py: 0.75, overflowWrap: 'anywhere' }}>
          {prefix}
          {toast.message}
        </Typography>
        {toast.link && (
          <Button variant="text" onClick={() => [toast.link?.open(), onClose()]}>
            {toast.link.title}
          </Button>
        )}
        {toast.undo && (
          <Button variant="text" onClick={() => onUndo(toast)} sx={{ gap: 1 }}>
            Undo <ShortcutKeys keys="z" />
          </Button>
        )}
        <IconButton aria-label="Dismiss" onClick={onClose}>
          <CloseIcon fontSize="small" />
        </IconButton>
      </Paper>
    </Snackbar>
  );
}
