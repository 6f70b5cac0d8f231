import SearchIcon from '@mui/icons-material/Search';
import { Box, Dialog, InputBase, Typography } from '@mui/material';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { canonicalizeAddress } from '../../main/shared/flows/addresses.ts';
import { type Command, useCommandGroups } from '../components/commands.tsx';
import { createHostLink } from '../components/query/value-actions.ts';
import { ShortcutKeys } from '../components/ShortcutKeys.tsx';
import { createHuntLink } from '../components/time-range.ts';

type CommandMatch = Command & { group: string };

function useMatchingCommands(text: string): CommandMatch[] {
  const navigate = useNavigate();
  const words = text.toLowerCase().split(/\s+/);
  const matches = useCommandGroups()
    .flatMap((group) => group.commands.map((command) => ({ ...command, group: group.title })))
    .filter(({ disabled, isRepeatable }) => !disabled && !isRepeatable)
    .filter(({ group, title }) => words.every((word) => `${group} ${title}`.toLowerCase().includes(word)));
  if (!text.trim()) return matches;
  const address = canonicalizeAddress(text.trim());
  return [
    ...matches,
    { group: 'Hunt', title: `Search flows for ${text}`, run: () => void navigate(createHuntLink(text)) },
    ...(address
      ? [
          {
            group: 'Hunt',
            title: `Open the host page of ${address}`,
            run: () => void navigate(createHostLink(address)),
          },
        ]
      : []),
  ];
}

export function CommandPalette({ onClose }: { onClose: () => void }): ReactNode {
  const [text, setText] = useState('');
  const [selectedIndex, setSelectedIndex] = useState(0);
  const matches = useMatchingCommands(text);

  function runCommand(command: Command): void {
    onClose();
    command.run();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Enter') runCommand(matches[selectedIndex]);
    else if (event.key === 'ArrowDown') setSelectedIndex((selectedIndex + 1) % matches.length);
    else if (event.key === 'ArrowUp') setSelectedIndex((selectedIndex + matches.length - 1) % matches.length);
    else return;
    event.preventDefault();
  }

  return (
    <Dialog
      open
      onClose={(_, reason) => {
        if (reason !== 'backdropClick' || !text) onClose();
      }}
      slotProps={{ paper: { 'aria-label': 'Command palette', sx: { alignSelf: 'start', mt: '12vh' } } }}
    >
      <InputBase
        autoFocus
        placeholder="Type a command, or a query to hunt for"
        value={text}
        onChange={(event) => [setText(event.target.value), setSelectedIndex(0)]}
        onKeyDown={onKeyDown}
        startAdornment={<SearchIcon color="action" />}
        inputProps={{
          role: 'combobox',
          'aria-label': 'Command',
          'aria-expanded': true,
          'aria-controls': 'commands',
          'aria-activedescendant': `command-${selectedIndex}`,
        }}
        sx={{ gap: 1, px: 1.75, py: 1.25, fontSize: 14, borderBottom: 1, borderColor: 'divider' }}
      />
      <Box id="commands" role="listbox" aria-label="Commands" sx={{ p: 0.75, maxHeight: 372, overflow: 'auto' }}>
        {matches.map((match, index) => (
          <Box
            key={`${match.group} ${match.title}`}
            id={`command-${index}`}
            role="option"
            aria-selected={index === selectedIndex}
            ref={
              index === selectedIndex
                ? (element: HTMLElement | null) => void element?.scrollIntoView({ block: 'nearest' })
                : undefined
            }
            onMouseMove={() => setSelectedIndex(index)}
            onClick={() => runCommand(match)}
            sx={{
              display: 'flex',
              alignItems: 'center',
              gap: 1,
              height: 36,
              px: 1,
              borderRadius: 1,
              cursor: 'pointer',
              color: 'text.secondary',
              '&[aria-selected=true]': { bgcolor: 'action.selected' },
            }}
          >
            <Typography variant="body2" noWrap sx={{ width: 76 }}>
              {match.group}
            </Typography>
            <Typography noWrap color="textPrimary" sx={{ flex: 1 }}>
              {match.title}
            </Typography>
            {match.keys && <ShortcutKeys keys={match.keys[0]} />}
          </Box>
        ))}
      </Box>
    </Dialog>
  );
}
