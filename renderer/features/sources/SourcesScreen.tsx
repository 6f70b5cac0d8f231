import ImportIcon from '@mui/icons-material/UploadFileOutlined';
import { Button, Tab, Tabs, TextField } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ComponentType, type ReactNode, useState } from 'react';
import { useSearchParams } from 'react-router';
import { api } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { Page } from '../../components/Page.tsx';
import { useImport } from '../../components/use-import.ts';
import { SanctionedVpnsPanel, SuppressionsPanel } from '../alerts/suppressions/SuppressionPanels.tsx';
import { BackupPanel } from '../backup/BackupPanel.tsx';
import { ClusterPanels } from '../cluster/ClusterPanels.tsx';
import { FeedsPanel } from '../feeds/FeedsPanel.tsx';
import { NotificationsPanel } from '../feeds/NotificationsPanel.tsx';
import { RetentionPanel } from '../feeds/RetentionPanel.tsx';
import { QueuePanel } from '../forwarding/QueuePanel.tsx';
import { ReceiverPanel } from '../forwarding/ReceiverPanel.tsx';
import { HostFilesPanel } from '../hosts/HostFilesPanel.tsx';
import { RelayListsPanel } from '../scoring/RelayListsPanel.tsx';
import { NetworksPanel } from '../settings/NetworksPanel.tsx';
import { PreferencesPanel } from '../settings/PreferencesPanel.tsx';
import { FailedImportsPanel } from './FailedImportsPanel.tsx';
import { ImportsPanel } from './ImportsPanel.tsx';
import { MappingsPanel } from './mappings/MappingsPanel.tsx';

const TABS: { name: string; title: string; panels: ComponentType[] }[] = [
  { name: 'imports', title: 'Imports', panels: [FailedImportsPanel, ImportsPanel, MappingsPanel] },
  { name: 'feeds', title: 'Feeds', panels: [FeedsPanel, RetentionPanel, NotificationsPanel] },
  { name: 'relays', title: 'Relay lists', panels: [RelayListsPanel] },
  { name: 'network', title: 'Network', panels: [NetworksPanel, HostFilesPanel] },
  { name: 'suppressions', title: 'Suppressions', panels: [SanctionedVpnsPanel, SuppressionsPanel] },
  { name: 'forwarding', title: 'Forwarding', panels: [ReceiverPanel, QueuePanel] },
  { name: 'cluster', title: 'Cluster', panels: [ClusterPanels] },
  { name: 'settings', title: 'Settings', panels: [PreferencesPanel, BackupPanel] },
];

export default function SourcesScreen(): ReactNode {
  const [params, setParams] = useSearchParams();
  const [sensor, setSensor] = useState('');
  const { chooseFiles, importPaths } = useImport(sensor);
  const { data: connection } = useSuspenseQuery(api.cluster.connection.queryOptions());
  const activeTab = TABS.find(({ name }) => name === (params.get('tab') ?? (connection && 'cluster'))) ?? TABS[0];
  return (
    <Page
      title="Sources"
      subtitle={
        <Tabs
          value={activeTab.name}
          onChange={(_, tab: string) => setParams({ tab })}
          variant="scrollable"
          aria-label="Sections"
        >
          {TABS.map(({ name, title }) => (
            <Tab key={name} value={name} label={title} />
          ))}
        </Tabs>
      }
      actions={
        !connection && (
          <>
            <TextField
              placeholder="Sensor (optional)"
              slotProps={{ htmlInput: { 'aria-label': 'Sensor (optional)' } }}
              title="Names the sensor or site of the files that you import with these buttons, which keeps equal addresses apart"
              value={sensor}
              onChange={({ target }) => setSensor(target.value)}
              sx={{ width: 150 }}
            />
            <Button onClick={() => importPaths(files.choose({ title: 'Import a folder', folder: true }))}>
              Import a folder
            </Button>
            <Button variant="contained" startIcon={<ImportIcon />} onClick={chooseFiles}>
              Import files
            </Button>
          </>
        )
      }
    >
      {activeTab.panels.map((Section, index) => (
        <Section key={`${activeTab.name}-${index}`} />
      ))}
    </Page>
  );
}
