import DarkIcon from '@mui/icons-material/DarkModeOutlined';
import KeyboardIcon from '@mui/icons-material/KeyboardOutlined';
import LightIcon from '@mui/icons-material/LightModeOutlined';
import SearchIcon from '@mui/icons-material/Search';
import ImportIcon from '@mui/icons-material/UploadFileOutlined';
import { Box, ButtonBase, IconButton, Stack, type SxProps, Tooltip, Typography, useColorScheme } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { NavLink, useNavigate } from 'react-router';
import logo from '../../resources/icons/icon.svg';
import { useCommands } from '../components/commands.tsx';
import { ShortcutKeys } from '../components/ShortcutKeys.tsx';
import { useTimeFormatter } from '../components/Time.tsx';
import { useImport } from '../components/use-import.ts';
import { ClusterNotice } from './ClusterNotice.tsx';
import { CommandPalette } from './CommandPalette.tsx';
import { RunningJobs } from './RunningJobs.tsx';
import { SCREENS } from './screens.ts';
import { ShortcutSheet } from './ShortcutSheet.tsx';

const MENU_ENTRIES = SCREENS.flatMap(({ path, menu }) => (menu ? [{ path, ...menu }] : []));

const MENU_ITEM_STYLE: SxProps = {
  justifyContent: 'start',
  flexShrink: 0,
  gap: 1.25,
  height: 32,
  px: 1,
  borderRadius: 1,
  font: 'inherit',
  fontWeight: 500,
  color: 'text.secondary',
  '& > :nth-child(2)': { flex: 1, textAlign: 'left' },
  '&:hover': { bgcolor: 'action.hover', color: 'text.primary' },
  '&.active': { bgcolor: 'action.selected', color: 'text.primary', '& > svg': { color: 'primary.main' } },
};

export function Navigation(): ReactNode {
  const navigate = useNavigate();
  const { chooseFiles } = useImport();
  const { zone } = useTimeFormatter();
  const [dialog, setDialog] = useState<'palette' | 'shortcuts'>();
  useCommands('General', [
    { title: 'Open the command palette', keys: ['mod+k'], run: () => setDialog('palette') },
    { title: 'Import files', keys: ['mod+o'], run: chooseFiles },
    { title: 'Show keyboard shortcuts', keys: ['?'], run: () => setDialog('shortcuts') },
  ]);
  useCommands(
    'Go to',
    MENU_ENTRIES.map(({ path, title, key }) => ({ title, keys: [`g ${key}`], run: () => void navigate(path) })),
  );

  return (
    <Stack component="nav" aria-label="Screens" sx={{ width: 184, flexShrink: 0, gap: '2px', p: 1, overflow: 'auto' }}>
      <Stack direction="row" sx={{ alignItems: 'center', gap: 1, height: 40, px: 0.5, mb: 0.5 }}>
        <img src={logo} alt="" width={26} height={26} />
        <Typography variant="h6" component="span">
          Nightjar
        </Typography>
      </Stack>
      <ButtonBase sx={{ ...MENU_ITEM_STYLE, mb: 1 }} onClick={() => setDialog('palette')}>
        <SearchIcon />
        <span>Jump to</span>
        <ShortcutKeys keys="mod+k" />
      </ButtonBase>
      {MENU_ENTRIES.map(({ path, title, icon: IconComponent, Badge }) => (
        <ButtonBase key={path} component={NavLink} to={path} sx={MENU_ITEM_STYLE}>
          <IconComponent />
          <span>{title}</span>
          {Badge && <Badge />}
        </ButtonBase>
      ))}
      <Box sx={{ flex: 1 }} />
      <RunningJobs />
      <ClusterNotice />
      <ButtonBase sx={MENU_ITEM_STYLE} onClick={chooseFiles}>
        <ImportIcon />
        <span>Import</span>
      </ButtonBase>
      <Stack direction="row" sx={{ alignItems: 'center', pl: 1 }}>
        <Typography
          variant="caption"
          color="textSecondary"
          noWrap
          title={`Times are shown in ${zone}`}
          sx={{ flex: 1 }}
        >
          {zone}
        </Typography>
        <Tooltip title="Keyboard shortcuts">
          <IconButton onClick={() => setDialog('shortcuts')}>
            <KeyboardIcon />
          </IconButton>
        </Tooltip>
        <ThemeToggle />
      </Stack>
      {dialog === 'palette' && <CommandPalette onClose={() => setDialog(undefined)} />}
      {dialog === 'shortcuts' && <ShortcutSheet onClose={() => setDialog(undefined)} />}
    </Stack>
  );
}

function ThemeToggle(): ReactNode {
  const { colorScheme, setMode } = useColorScheme();
  const otherScheme = colorScheme === 'dark' ? 'light' : 'dark';
  const title = `Switch to the ${otherScheme} theme`;
  // Selecting the system's colour scheme resumes following the system setting.
  const toggleTheme = (): void =>
    setMode(matchMedia(`(prefers-color-scheme: ${otherScheme})`).matches ? 'system' : otherScheme);
  useCommands('General', [{ title, run: toggleTheme }]);
  return (
    <Tooltip title={title}>
      <IconButton onClick={toggleTheme}>{otherScheme === 'dark' ? <DarkIcon /> : <LightIcon />}</IconButton>
    </Tooltip>
  );
}
