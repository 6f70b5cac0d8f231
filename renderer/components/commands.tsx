import { createContext, type ReactNode, use, useEffect, useLayoutEffect, useRef, useState } from 'react';

export interface Command {
  title: string;
  /**
   * Alternative shortcuts: `j`, `?`, `shift+j`, `mod+k` (Ctrl or ⌘), `escape`, `arrowdown`, or a sequence like `g t`.
   */
  keys?: string[];
  run: () => void;
  disabled?: boolean;
  /** If true, key auto-repeat runs it again. Must not be set on commands that change data. */
  isRepeatable?: boolean;
}

export interface CommandGroup {
  title: string;
  commands: Command[];
}

type CommandRegistry = Set<{ current: CommandGroup }>;

const SEQUENCE_TIMEOUT_MS = 1500;
const RegistryContext = createContext<CommandRegistry>(new Set());

function formatKeystroke({ key, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): string {
  const isSymbol = key.length === 1 && key.toLowerCase() === key.toUpperCase();
  const name = key === ' ' ? 'space' : key.toLowerCase();
  return [(ctrlKey || metaKey) && 'mod', altKey && 'alt', shiftKey && !isSymbol && 'shift', name]
    .filter(Boolean)
    .join('+');
}

/** True if the focused element handles this keystroke itself. */
function isHandledByTarget(target: Element, stroke: string): boolean {
  if (target.closest('.MuiModal-root')) return true;
  if (target.closest('input:not([type=checkbox], [type=radio]), textarea, [contenteditable=true], [role=combobox]')) {
    return !['mod+k', 'mod+enter'].includes(stroke);
  }
  return ['enter', 'space'].includes(stroke) && target.closest('a, button, input, [role=button]') !== null;
}

function createKeyListener(registry: CommandRegistry): (event: KeyboardEvent) => void {
  let prefix = { stroke: '', timeStamp: 0 };
  return (event) => {
    if (event.defaultPrevented || ['Shift', 'Control', 'Meta', 'Alt'].includes(event.key)) return;
    const stroke = formatKeystroke(event);
    if (isHandledByTarget(event.target as Element, stroke)) return;
    const sequence =
      prefix.stroke && event.timeStamp - prefix.timeStamp < SEQUENCE_TIMEOUT_MS ? `${prefix.stroke} ${stroke}` : stroke;
    const commands = [...registry].flatMap((group) => group.current.commands).filter(({ disabled }) => !disabled);
    const isSequencePrefix = commands.some(({ keys }) => keys?.some((key) => key.startsWith(`${sequence} `)));
    prefix = { stroke: isSequencePrefix ? sequence : '', timeStamp: event.timeStamp };
    const command = commands.findLast(({ keys }) => keys?.includes(sequence));
    if (!command) return;
    event.preventDefault();
    if (!event.repeat || command.isRepeatable) command.run();
  };
}

export function CommandProvider({ children }: { children: ReactNode }): ReactNode {
  const [registry] = useState<CommandRegistry>(() => new Set());
  useEffect(() => {
    const listener = createKeyListener(registry);
    window.addEventListener('keydown', listener);
    return () => window.removeEventListener('keydown', listener);
  }, [registry]);
  return <RegistryContext value={registry}>{children}</RegistryContext>;
}

/** While the component is mounted, binds these commands' keys and lists them in the palette and the shortcut sheet. */
export function useCommands(title: string, commands: Command[]): void {
  const registry = use(RegistryContext);
  const group = useRef({ title, commands });
  useLayoutEffect(() => {
    group.current = { title, commands };
  });
  useLayoutEffect(() => {
    registry.add(group);
    return () => void registry.delete(group);
  }, [registry]);
}

/** Returns the commands registered at render time, most recently registered group first. */
export function useCommandGroups(): CommandGroup[] {
  const groups = [...use(RegistryContext)].map((group) => group.current).reverse();
  return [...new Set(groups.map((group) => group.title))].map((title) => ({
    title,
    commands: groups.flatMap((group) => (group.title === title ? group.commands : [])),
  }));
}
