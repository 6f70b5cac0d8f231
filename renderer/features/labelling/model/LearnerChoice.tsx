import type { ReactNode } from 'react';
import { OptionalSelectField } from '../../../components/forms/OptionalSelectField.tsx';
import type { LabellingMethod } from '../labelling-state.ts';

/** Learners that are fast enough to retrain between key presses. */
const LEARNER_TITLES = {
  'ratio-trees': 'Trees over ratios',
  forest: 'Random forest',
  tree: 'Decision tree',
  boost: 'Boosted trees',
};

export function LearnerChoice({
  kind,
  onChange,
}: {
  kind: LabellingMethod['kind'];
  onChange: (kind: LabellingMethod['kind']) => void;
}): ReactNode {
  return (
    <OptionalSelectField
      label="Learner"
      options={LEARNER_TITLES}
      emptyLabel="The strategy’s own"
      value={kind}
      onChange={onChange}
      sx={{ width: 190 }}
    />
  );
}
