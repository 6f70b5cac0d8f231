import { useCommands } from '../../components/commands.tsx';
import type { AlertQueue } from './use-alert-queue.ts';

const PAGE_STEP = 10;

/** Registers the keyboard commands that move the cursor and select alerts. */
export function useQueueKeys({ ids, cursorIndex, moveCursor, selectedIds, setSelected }: AlertQueue): void {
  const getIdByOffset = (offset: number): number => ids[Math.max(0, Math.min(ids.length - 1, cursorIndex + offset))];
  const createMoveHandler = (offset: number) => (): void => moveCursor(getIdByOffset(offset));
  const createExtendHandler = (offset: number) => (): void => {
    setSelected([getIdByOffset(0), getIdByOffset(offset)], true);
    moveCursor(getIdByOffset(offset));
  };
  const commands = [
    { title: 'Next alert', keys: ['j', 'arrowdown'], run: createMoveHandler(1), isRepeatable: true },
    { title: 'Previous alert', keys: ['k', 'arrowup'], run: createMoveHandler(-1), isRepeatable: true },
    { title: 'Ten down', keys: ['pagedown'], run: createMoveHandler(PAGE_STEP), isRepeatable: true },
    { title: 'Ten up', keys: ['pageup'], run: createMoveHandler(-PAGE_STEP), isRepeatable: true },
    {
      title: 'Select the alert',
      keys: ['x', 'space'],
      run: () => setSelected([getIdByOffset(0)], !selectedIds.has(getIdByOffset(0))),
    },
    { title: 'Select down', keys: ['shift+j', 'shift+arrowdown'], run: createExtendHandler(1), isRepeatable: true },
    { title: 'Select up', keys: ['shift+k', 'shift+arrowup'], run: createExtendHandler(-1), isRepeatable: true },
    { title: 'Select all', keys: ['mod+a'], run: () => setSelected(ids, true) },
    { title: 'Select none', keys: ['escape'], run: () => setSelected(ids, false) },
  ];
  useCommands(
    'Queue',
    commands.map((command) => ({ ...command, disabled: ids.length === 0 })),
  );
}
