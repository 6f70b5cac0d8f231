import AgreedIcon from '@mui/icons-material/Rule';
import { Stack } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { AnsweredFlow } from '../../../main/features/labels/label-queries.ts';
import { formatPercent } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Panel } from '../../components/Panel.tsx';
import { AnswerTable } from '../labels/AnswerTable.tsx';
import { type LabellingState, useLabelReview } from './labelling-state.ts';

function getActiveClasses({ entries }: AnsweredFlow): string[] {
  return [...new Set(entries.flatMap((entry) => (entry.isActive && entry.class) || []))];
}

export function ReviewTab({ labelling }: { labelling: LabellingState }): ReactNode {
  const { task } = labelling;
  const conflicts =
    useQuery(api.labels.history.queryOptions({ task, show: 'conflicts', limit: 100 })).data?.flows ?? [];
  const suspects = new Map(useLabelReview(labelling)?.suspects.map((suspect) => [suspect.snapshotId, suspect]));
  const request = api.labels.answered.queryOptions(
    { task, snapshotIds: [...suspects.keys()] },
    { placeholderData: keepPreviousData },
  );
  const suspectFlows =
    useQuery(request).data?.filter(
      ({ snapshotId, entries }) => suspects.has(snapshotId) && entries[0]?.how !== 'edit',
    ) ?? [];

  function getSuspectAdvice({ snapshotId }: AnsweredFlow): { note: string; classes: string[] } {
    const { predictedClass = '', probability = 0, class: currentClass = '' } = suspects.get(snapshotId) ?? {};
    return {
      note: `Your other labels suggest ${predictedClass} (${formatPercent(probability)})`,
      classes: [currentClass, predictedClass],
    };
  }

  if (conflicts.length + suspectFlows.length === 0) {
    return (
      <EmptyState icon={AgreedIcon} title="Nothing to review">
        A flow comes here when two answers about it disagree, or when your other labels firmly contradict its label.
      </EmptyState>
    );
  }
  return (
    <Stack sx={{ gap: 1.5, p: 2, overflow: 'auto', '& > *': { flexShrink: 0 } }}>
      {conflicts.length > 0 && (
        <Panel disablePadding title="Conflicts" subtitle="These flows are left out of training until you resolve them">
          <AnswerTable
            label="Conflicts"
            labelling={labelling}
            flows={conflicts}
            getAdvice={(flow) => ({ classes: getActiveClasses(flow) })}
          />
        </Panel>
      )}
      {suspectFlows.length > 0 && (
        <Panel disablePadding title="Suspect labels" subtitle="Contradicted by a model that was not trained on them">
          <AnswerTable label="Suspect labels" labelling={labelling} flows={suspectFlows} getAdvice={getSuspectAdvice} />
        </Panel>
      )}
    </Stack>
  );
}
