import { Tab, Tabs } from '@mui/material';
import type { ReactNode } from 'react';
import { toTitle } from '../../main/shared/format/format.ts';

interface ScreenTabsProps {
  label: string;
  tabs: readonly { name: string }[];
  value: string;
  onChange: (name: string) => void;
}

/** Tabs for the `subtitle` slot of a page header. */
export function ScreenTabs({ label, tabs, value, onChange }: ScreenTabsProps): ReactNode {
  return (
    <Tabs aria-label={label} value={value} onChange={(_, name: string) => onChange(name)}>
      {tabs.map(({ name }) => (
        <Tab key={name} value={name} label={toTitle(name)} sx={{ height: 47 }} />
      ))}
    </Tabs>
  );
}
