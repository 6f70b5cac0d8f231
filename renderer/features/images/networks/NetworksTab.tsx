import { Button, Chip, Stack } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, client } from '../../../bridge/api.ts';
import { Panel } from '../../../components/Panel.tsx';
import { useUndoableAction } from '../../../components/use-action.ts';
import type { GallerySummary } from '../gallery/GalleryFilterList.tsx';
import { PanelColumn } from '../PanelColumn.tsx';
import { DefaultNetwork } from './DefaultNetwork.tsx';
import { PaperNetwork } from './PaperNetwork.tsx';

export function NetworksTab({ summary }: { summary: GallerySummary }): ReactNode {
  const perform = useUndoableAction();
  const { backbone, siameseNetwork, usesSiameseNetwork } = useSuspenseQuery(
    api.imageClassification.config.queryOptions(),
  ).data;
  const renderSelectButton = (isSiamese: boolean): ReactNode =>
    isSiamese === usesSiameseNetwork ? (
      <Chip label="In use" color="success" variant="outlined" />
    ) : (
      <Button
        disabled={isSiamese && !siameseNetwork}
        onClick={() => perform(client.imageClassification.chooseNetwork.mutate({ usesSiameseNetwork: isSiamese }))}
      >
        Use this network
      </Button>
    );
  return (
    <PanelColumn sx={{ gridTemplateColumns: 'minmax(0, 900px)' }}>
      <Panel
        title="The default network"
        subtitle={backbone ? 'With MobileNet' : 'Simple embedding'}
        actions={renderSelectButton(false)}
      >
        <Stack sx={{ gap: 1.5 }}>
          <DefaultNetwork backbone={backbone} />
        </Stack>
      </Panel>
      <Panel
        title="The paper's network"
        subtitle="A Siamese network, trained from scratch"
        actions={renderSelectButton(true)}
      >
        <Stack sx={{ gap: 1.5 }}>
          <PaperNetwork
            siameseNetwork={siameseNetwork}
            categoryCount={summary.categories.filter(({ examples }) => examples > 0).length}
          />
        </Stack>
      </Panel>
    </PanelColumn>
  );
}
