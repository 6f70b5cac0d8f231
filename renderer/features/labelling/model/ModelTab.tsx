import { Box, Stack } from '@mui/material';
import type { ReactNode } from 'react';
import { STRATEGY_TITLES } from '../../../../main/shared/api/labels.ts';
import { OptionalSelectField } from '../../../components/forms/OptionalSelectField.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { type LabellingState, useLabelReview } from '../labelling-state.ts';
import { CandidatePanel } from './CandidatePanel.tsx';
import { LearnerChoice } from './LearnerChoice.tsx';
import { LearningCurve } from './LearningCurve.tsx';

const { default: DEFAULT_STRATEGY_TITLE, ...OTHER_STRATEGY_TITLES } = STRATEGY_TITLES;

export function ModelTab({ labelling }: { labelling: LabellingState }): ReactNode {
  const { method, setMethod } = labelling;
  return (
    <Box
      sx={{
        display: 'grid',
        gridTemplateColumns: 'repeat(2, minmax(0, 1fr))',
        alignItems: 'start',
        gap: 1.5,
        p: 2,
        overflow: 'auto',
      }}
    >
      <Stack sx={{ gap: 1.5 }}>
        <Panel title="Learning curve" subtitle="On the holdout set: random flows that are never trained on">
          <LearningCurve review={useLabelReview(labelling)} isLarge />
        </Panel>
        <Panel title="How flows are chosen" subtitle="Simulate compares them on a labelled file">
          <Stack direction="row" sx={{ gap: 1.5 }}>
            <OptionalSelectField
              label="Strategy"
              options={OTHER_STRATEGY_TITLES}
              emptyLabel={DEFAULT_STRATEGY_TITLE}
              value={method.strategy}
              onChange={(strategy) => setMethod({ ...method, strategy })}
              sx={{ width: 220 }}
            />
            <LearnerChoice kind={method.kind} onChange={(kind) => setMethod({ ...method, kind })} />
          </Stack>
        </Panel>
      </Stack>
      <CandidatePanel labelling={labelling} />
    </Box>
  );
}
