import { Alert } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { formatError, getErrorCode } from '../../../main/shared/errors.ts';
import { type UndoableResult, useUndoableAction } from '../use-action.ts';

interface NameConflict {
  /** True once the analyst has been told that `name` is in use. Saving again then replaces the existing item. */
  isConflicting: boolean;
  warning: ReactNode;
  /** Resolves to whether it was saved. */
  save: (send: (replace: boolean) => Promise<UndoableResult>) => Promise<boolean>;
}

/** For a dialog that saves under a name: asks before replacing an item of the same name. */
export function useNameConflict(name: string): NameConflict {
  const runAction = useUndoableAction();
  const [conflict, setConflict] = useState<{ name: string; message: string }>();
  const isConflicting = conflict?.name === name;
  return {
    isConflicting,
    warning: isConflicting && <Alert severity="warning">{conflict.message}. Replace it, or choose another name.</Alert>,
    async save(send) {
      const request = send(isConflicting);
      const error = await request.then(
        () => undefined,
        (reason: unknown) => reason,
      );
      if (getErrorCode(error) !== 'name-in-use') return runAction(request);
      setConflict({ name, message: formatError(error) });
      return false;
    },
  };
}
