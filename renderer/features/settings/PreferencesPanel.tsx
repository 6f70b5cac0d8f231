import { Box } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, client } from '../../bridge/api.ts';
import { TimeZoneField } from '../../components/forms/TimeZoneField.tsx';
import { Panel } from '../../components/Panel.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { SettingField } from './SettingField.tsx';

export function PreferencesPanel(): ReactNode {
  const { data: settings } = useSuspenseQuery(api.settings.get.queryOptions());
  const runAction = useUndoableAction();
  return (
    <Panel title="Preferences">
      <Box sx={{ display: 'grid', gridTemplateColumns: 'repeat(2, minmax(0, 420px))', gap: 3 }}>
        <SettingField
          label="Analyst’s name"
          helperText="Recorded in the history, labels and reports."
          saved={settings.analyst}
          onSave={(analyst) => runAction(client.settings.set.mutate({ analyst }))}
        />
        <TimeZoneField
          label="Display time zone"
          helperText="Times are shown and typed in this zone. It does not change how flows are read."
          value={settings.timeZone}
          onChange={(timeZone) => runAction(client.settings.set.mutate({ timeZone }))}
        />
      </Box>
    </Panel>
  );
}
