import { client } from '../bridge/api.ts';
import { createErrorToast, useToast } from './toasts.tsx';

/** The API's response to an action that can be undone. */
export interface UndoableResult {
  actionId: number;
  summary: string;
}

/** Returns a function that awaits an action, shows a toast with Undo or the error, and resolves to true on success. */
export function useUndoableAction(): (action: Promise<UndoableResult>, onUndone?: () => void) => Promise<boolean> {
  const showToast = useToast();
  return async (action, onUndone) => {
    try {
      const { actionId, summary } = await action;
      showToast({ message: summary, undo: () => client.history.undo.mutate({ actionId }).then(onUndone) });
      return true;
    } catch (error) {
      showToast(createErrorToast(error));
      return false;
    }
  };
}

/** Returns a function that awaits a request, shows a toast only if it fails, and resolves to true on success. */
export function useToastOnError(): (request: Promise<unknown>) => Promise<boolean> {
  const showToast = useToast();
  return (request) =>
    request.then(
      () => true,
      (error: unknown) => {
        showToast(createErrorToast(error));
        return false;
      },
    );
}
