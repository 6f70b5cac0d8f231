import TableIcon from '@mui/icons-material/TableChartOutlined';
import { Alert, LinearProgress, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { TrainingSetPreview } from '../../../../main/features/models/preview-training-set.ts';
import { pluralize } from '../../../../main/shared/format/format.ts';
import { EmptyState } from '../../../components/EmptyState.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { ClassCounts } from '../ClassCounts.tsx';
import { ColumnChips, ExcludedFeaturesTable } from '../ExcludedFeaturesTable.tsx';
import { Notes } from '../Notes.tsx';
import { type DraftProps, moveColumn } from './training-draft.ts';

interface TrainingSetPanelsProps extends DraftProps {
  preview?: TrainingSetPreview;
  isReading: boolean;
  error?: string;
}

/** Previews the training set's classes, features and excluded columns. */
export function TrainingSetPanels({
  draft: { trainingSet },
  updateDraft,
  preview,
  isReading,
  error,
}: TrainingSetPanelsProps): ReactNode {
  if (!trainingSet) {
    return (
      <EmptyState icon={TableIcon} title="Choose labelled flows">
        Any table with a column of labels will do, such as CIC-Darknet2020 or UNSW-NB15, and so will the labels made in
        this workspace. Columns that would leak the label are excluded, and listed here.
      </EmptyState>
    );
  }
  const errorMessage = preview && 'problem' in preview ? preview.problem : error;
  const outline = preview && 'outline' in preview ? preview.outline : undefined;
  const createMoveHandler = (to: 'keep' | 'drop') => (header: string) =>
    updateDraft({ trainingSet: moveColumn(trainingSet, header, to) });
  const forcedFeatures = outline?.features.filter((header) => trainingSet.keep?.includes(header)) ?? [];
  return (
    <>
      {errorMessage && (
        <Alert severity="error" sx={{ overflowWrap: 'anywhere' }}>
          {errorMessage}
        </Alert>
      )}
      {(outline ?? isReading) && (
        <Panel
          title="What it will learn"
          actions={isReading && <LinearProgress aria-label="Reading" sx={{ width: 120 }} />}
        >
          <Stack sx={{ gap: 1 }}>
            {outline?.stages.map((stage) => (
              <ClassCounts key={stage.target} stage={stage} />
            ))}
            <Typography variant="body2" color="textSecondary">
              {outline ? `It will be tested on ${outline.groupedBy} that it was not trained on.` : 'Reading the data…'}
            </Typography>
          </Stack>
        </Panel>
      )}
      {forcedFeatures.length > 0 && (
        <Notes notes={[`With ${forcedFeatures.join(', ')}, the scores may be better than the model is.`]} />
      )}
      {outline && (
        <>
          <ExcludedFeaturesTable exclusions={outline.excludedFeatures} onPick={createMoveHandler('keep')} />
          <Panel
            title="Features"
            subtitle={`${pluralize(outline.features.length, 'column')}. Click one to leave it out.`}
          >
            <ColumnChips headers={outline.features} onPick={createMoveHandler('drop')} />
          </Panel>
        </>
      )}
      <Notes notes={preview?.notes ?? []} />
    </>
  );
}
