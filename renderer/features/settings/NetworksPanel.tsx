import { Stack } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, client } from '../../bridge/api.ts';
import { Panel } from '../../components/Panel.tsx';
import { MONO_FONT_FAMILY } from '../../components/theme/theme.ts';
import { useUndoableAction } from '../../components/use-action.ts';
import { SettingField } from './SettingField.tsx';

const NETWORK_FIELDS = [
  {
    setting: 'localNetworks',
    label: 'Local networks',
    placeholder: '198.51.100.0/24\n2001:db8::/32',
    helperText:
      'Your own public ranges, one per line. Private ranges are always local. Alerts name the local end as the host.',
  },
  {
    setting: 'gateways',
    label: 'Gateways',
    placeholder: '10.0.0.1\n10.0.53.0/28',
    helperText: 'NAT devices, proxies and resolvers. Each stands for many machines, so it is never shown as a person.',
  },
] as const;

export function NetworksPanel(): ReactNode {
  const { data: settings } = useSuspenseQuery(api.settings.get.queryOptions());
  const runAction = useUndoableAction();
  return (
    <Panel title="Your network" subtitle="Stored flows are scored again after a change. Your decisions are kept.">
      <Stack direction="row" sx={{ gap: 3 }}>
        {NETWORK_FIELDS.map(({ setting, ...fieldProps }) => (
          <SettingField
            key={setting}
            {...fieldProps}
            multiline
            minRows={4}
            maxRows={12}
            sx={{ textarea: { fontFamily: MONO_FONT_FAMILY } }}
            saved={settings[setting].join('\n')}
            onSave={(text) =>
              runAction(client.settings.set.mutate({ [setting]: text.split(/[\s,;]+/).filter(Boolean) }))
            }
          />
        ))}
      </Stack>
    </Panel>
  );
}
