import { Checkbox, FormControlLabel } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, client } from '../../bridge/api.ts';
import { Panel } from '../../components/Panel.tsx';
import { useUndoableAction } from '../../components/use-action.ts';

export function NotificationsPanel(): ReactNode {
  const { data: settings } = useSuspenseQuery(api.settings.get.queryOptions());
  const runAction = useUndoableAction();
  return (
    <Panel title="Notifications">
      <FormControlLabel
        label="Show a desktop notification when an alert of high or critical severity opens"
        control={
          <Checkbox
            checked={settings.notify}
            onChange={(_, notify) => runAction(client.settings.set.mutate({ notify }))}
          />
        }
      />
    </Panel>
  );
}
