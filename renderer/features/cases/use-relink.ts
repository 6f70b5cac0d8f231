import type { EvidenceIds } from '../../../main/features/cases/relink.ts';
import { client } from '../../bridge/api.ts';
import { useCaseDialog } from '../../components/cases/case-requests.tsx';
import { useUndoableAction } from '../../components/use-action.ts';

type Relink = (evidenceIds: EvidenceIds) => void;

export function useRelink(id: number): { move: Relink; unlink: Relink } {
  const askForCase = useCaseDialog();
  const perform = useUndoableAction();
  return {
    move: (evidenceIds) =>
      askForCase({
        title: 'Move to another case',
        submitLabel: 'Move',
        excludedCaseId: id,
        send: async (destination) => {
          const moved = await client.cases.relink.mutate({ id, members: evidenceIds, to: destination });
          return { ...moved, result: moved.result.id ?? id };
        },
      }),
    unlink: (evidenceIds) => void perform(client.cases.relink.mutate({ id, members: evidenceIds, to: null })),
  };
}
