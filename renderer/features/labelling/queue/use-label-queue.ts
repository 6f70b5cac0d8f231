import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, useSyncExternalStore } from 'react';
import type { Answer } from '../../../../main/shared/api/labels.ts';
import { pluralize } from '../../../../main/shared/format/format.ts';
import { api, client } from '../../../bridge/api.ts';
import { createErrorToast, useToast } from '../../../components/toasts.tsx';
import { type LoadedQueueItem, type QueueRequest, QueueSession, type QueueSessionState } from './queue-session.ts';

export interface LabelReply {
  answer: Answer;
  class?: string;
}

export interface LabelQueue extends QueueSessionState {
  submitAnswer(
    items: LoadedQueueItem[],
    reply: LabelReply,
    options: { includesDuplicates?: boolean; pinnedCount?: number },
  ): void;
  retry(): void;
}

function formatAnswerMessage({ answer, class: name }: LabelReply, flowCount: number): string {
  const countText = flowCount === 1 ? '' : ` ${pluralize(flowCount, 'flow')}`;
  return { label: `Labelled${countText} as ${name}`, unsure: `Cannot tell${countText}`, skip: `Skipped${countText}` }[
    answer
  ];
}

/** `request` is fixed for the component's lifetime. */
export function useLabelQueue(request: QueueRequest, labelSource: 'queue' | 'grid'): LabelQueue {
  const { task } = request;
  const toast = useToast();
  const [session] = useState(() => new QueueSession(request));
  const state = useSyncExternalStore(session.subscribe, () => session.state);
  const revision = useQuery(api.labelling.revision.queryOptions({ task })).data;
  useEffect(() => void session.refresh(), [session, revision]);
  return {
    ...state,
    retry: () => void session.refresh(),
    submitAnswer(items, reply, { includesDuplicates = false, pinnedCount = 0 }) {
      const flows = items.map(({ flowId, audit, duplicateIds }) => ({
        flowId,
        audit,
        duplicateIds: includesDuplicates ? duplicateIds : [],
      }));
      const duplicateIds = flows.flatMap((flow) => flow.duplicateIds);
      const saved = session.submitAnswer(items, duplicateIds, pinnedCount, () =>
        client.labels.answer.mutate({ ...reply, task, how: labelSource, flows }),
      );
      saved.catch((error: unknown) => toast(createErrorToast(error)));
      toast({
        message: formatAnswerMessage(reply, items.length + duplicateIds.length),
        undo: () => session.undoAnswer(items, duplicateIds, saved),
      });
    },
  };
}
