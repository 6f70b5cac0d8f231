import CheckIcon from '@mui/icons-material/Check';
import ExpandIcon from '@mui/icons-material/ExpandMore';
import { Box, Button, type ButtonProps, Menu, MenuItem } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { ShortcutKeys } from '../ShortcutKeys.tsx';

export interface MenuOption {
  label: ReactNode;
  run: () => void;
  /** Defined only for checkable options. */
  checked?: boolean;
  keys?: string;
}

interface MenuButtonProps extends ButtonProps {
  options: MenuOption[];
  /** Keeps the menu open after a click, so that several options can be checked. */
  multiple?: boolean;
}

export function MenuButton({ options, multiple = false, ...buttonProps }: MenuButtonProps): ReactNode {
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  const checkableRole = multiple ? 'menuitemcheckbox' : 'menuitemradio';

  function selectOption(option: MenuOption): void {
    if (!multiple) setAnchor(null);
    option.run();
  }

  return (
    <>
      <Button
        aria-haspopup="menu"
        endIcon={<ExpandIcon />}
        onClick={(event) => setAnchor(event.currentTarget)}
        {...buttonProps}
      />
      <Menu open={anchor !== null} anchorEl={anchor} onClose={() => setAnchor(null)} sx={{ mt: 0.5 }}>
        {options.map((option, index) => (
          <MenuItem
            key={index}
            role={option.checked === undefined ? 'menuitem' : checkableRole}
            aria-checked={option.checked}
            onClick={() => selectOption(option)}
          >
            <Box sx={{ flex: 1, minWidth: 96 }}>{option.label}</Box>
            {option.checked && <CheckIcon fontSize="small" color="primary" />}
            {option.keys && <ShortcutKeys keys={option.keys} />}
          </MenuItem>
        ))}
      </Menu>
    </>
  );
}
