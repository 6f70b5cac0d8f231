import ImportIcon from '@mui/icons-material/UploadFileOutlined';
import { Typography } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ImageImport } from '../../../main/features/images/repository/images.ts';
import { formatCount } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { PanelColumn } from './PanelColumn.tsx';

function ImportSummary({ stats }: { stats: ImageImport }): ReactNode {
  const { name, at, finished, added, exactCopies, nearCopies, skipped, reasons } = stats;
  const counts = {
    'New images': added,
    'Exact duplicates': exactCopies,
    'Near duplicates': nearCopies,
    Skipped: skipped,
  };
  const subtitle = (
    <>
      <Time timeUs={at} precision="minute" /> {!finished && '· Not finished'}
    </>
  );
  return (
    <Panel title={name} subtitle={subtitle}>
      <DescriptionList
        columnCount={4}
        items={Object.fromEntries(Object.entries(counts).map(([title, count]) => [title, formatCount(count)]))}
      />
      {skipped > 0 && (
        <Typography
          component="details"
          variant="body2"
          sx={{ mt: 1.5, overflowWrap: 'anywhere', summary: { cursor: 'pointer' } }}
        >
          <summary>What was skipped{reasons.length < skipped && `: the first ${reasons.length}`}</summary>
          {reasons.map(({ origin, reason }, index) => (
            <div key={index}>
              <bdi>{origin}</bdi>: {reason}
            </div>
          ))}
        </Typography>
      )}
    </Panel>
  );
}

export function ImportsTab(): ReactNode {
  const imports = useSuspenseQuery(api.images.imports.queryOptions()).data;
  if (imports.length === 0) {
    return (
      <EmptyState icon={ImportIcon} title="No images were imported yet">
        Each import is accounted for here: new images, duplicates, and every file that was skipped.
      </EmptyState>
    );
  }
  return (
    <PanelColumn tabIndex={0} sx={{ gridTemplateColumns: 'minmax(0, 900px)' }}>
      {imports.map((stats) => (
        <ImportSummary key={stats.at} stats={stats} />
      ))}
    </PanelColumn>
  );
}
