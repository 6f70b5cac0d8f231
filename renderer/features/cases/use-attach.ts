import { client, type Outputs } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { useUndoableAction } from '../../components/use-action.ts';

/** Returns a function that attaches `droppedFiles`, or else opens a file dialog, and resolves to the attachments. */
export function useAttach(id: number): (droppedFiles?: File[]) => Promise<Outputs['caseFiles']['attach']['attached']> {
  const perform = useUndoableAction();
  return async (droppedFiles) => {
    const paths = await (droppedFiles
      ? files.resolvePaths(droppedFiles)
      : files.choose({ title: 'Attach files', multiple: true }));
    if (paths.length === 0) return [];
    const request = client.caseFiles.attach.mutate({ id, paths });
    return (await perform(request)) ? (await request).attached : [];
  };
}
