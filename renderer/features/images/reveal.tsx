import { createContext, type ReactNode, use, useMemo, useState } from 'react';

interface RevealState {
  isAllRevealed: boolean;
  isRevealed: (id: number) => boolean;
  setRevealed: (ids: number[], revealed: boolean) => void;
  setAllRevealed: (revealed: boolean) => void;
}

const RevealContext = createContext<RevealState | null>(null);

/** Tracks which images are unblurred. The state is not persisted, so leaving the screen blurs them all again. */
export function RevealProvider({ children }: { children: ReactNode }): ReactNode {
  const [{ isAllRevealed, exceptions }, setState] = useState({ isAllRevealed: false, exceptions: new Set<number>() });
  const value = useMemo<RevealState>(
    () => ({
      isAllRevealed,
      isRevealed: (id) => isAllRevealed !== exceptions.has(id),
      setRevealed(ids, revealed) {
        const nextExceptions = new Set(exceptions);
        for (const id of ids) nextExceptions[revealed === isAllRevealed ? 'delete' : 'add'](id);
        setState({ isAllRevealed, exceptions: nextExceptions });
      },
      setAllRevealed: (revealed) => setState({ isAllRevealed: revealed, exceptions: new Set() }),
    }),
    [isAllRevealed, exceptions],
  );
  return <RevealContext value={value}>{children}</RevealContext>;
}

export function useReveal(): RevealState {
  const state = use(RevealContext);
  if (!state) throw new Error('Images are shown only within a RevealProvider');
  return state;
}
