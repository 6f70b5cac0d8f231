import { Button, Stack } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ComponentType, type DragEvent, type ReactNode, Suspense } from 'react';
import { useSearchParams } from 'react-router';
import { toTitle } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { useCommands } from '../../components/commands.tsx';
import { Page } from '../../components/Page.tsx';
import { ScreenTabs } from '../../components/ScreenTabs.tsx';
import { ClassificationError, ClassificationProgress } from './ClassificationStatus.tsx';
import type { GallerySummary } from './gallery/GalleryFilterList.tsx';
import { GalleryTab } from './gallery/GalleryTab.tsx';
import { ImportMenu } from './ImportMenu.tsx';
import { ImportsTab } from './ImportsTab.tsx';
import { MapTab } from './MapTab.tsx';
import { NetworksTab } from './networks/NetworksTab.tsx';
import { ScoresTab } from './networks/ScoresTab.tsx';
import { RevealProvider } from './reveal.tsx';
import { useImageImports } from './use-image-imports.ts';

const TABS: { name: string; Component: ComponentType<{ summary: GallerySummary }> }[] = [
  { name: 'gallery', Component: GalleryTab },
  { name: 'map', Component: MapTab },
  { name: 'scores', Component: ScoresTab },
  { name: 'networks', Component: NetworksTab },
  { name: 'imports', Component: ImportsTab },
];

export default function ImagesScreen(): ReactNode {
  const [params, setParams] = useSearchParams();
  const { importDropped } = useImageImports();
  const summary = useSuspenseQuery(api.images.summary.queryOptions()).data;
  const { backbone, usesSiameseNetwork } = useSuspenseQuery(api.imageClassification.config.queryOptions()).data;
  const activeTab = TABS.find(({ name }) => name === params.get('tab')) ?? TABS[0];
  useCommands(
    'Images',
    TABS.map(({ name }) => ({ title: `Images: ${toTitle(name)}`, run: () => setParams({ tab: name }) })),
  );

  function onDrop(event: DragEvent): void {
    event.preventDefault();
    importDropped([...event.dataTransfer.files]);
  }

  const tabs = (
    <ScreenTabs label="Sections" tabs={TABS} value={activeTab.name} onChange={(tab) => setParams({ tab })} />
  );
  const actions = (
    <>
      <ClassificationProgress />
      {!backbone && !usesSiameseNetwork && activeTab.name !== 'networks' && (
        <Button variant="text" onClick={() => setParams({ tab: 'networks' })}>
          Classifying by colour and texture only: add MobileNet
        </Button>
      )}
      <ImportMenu />
    </>
  );
  return (
    <Page title="Images" subtitle={tabs} actions={actions} disablePadding>
      <Stack onDragOver={(event) => event.preventDefault()} onDrop={onDrop} sx={{ flex: 1, minHeight: 0 }}>
        <ClassificationError />
        <RevealProvider>
          <Suspense>
            <activeTab.Component summary={summary} />
          </Suspense>
        </RevealProvider>
      </Stack>
    </Page>
  );
}
