import { client } from '../bridge/api.ts';
import { files } from '../bridge/host.ts';
import { createErrorToast, useToast } from './toasts.tsx';

interface ImportActions {
  chooseFiles: () => void;
  importDropped: (droppedFiles: File[]) => void;
  importPaths: (paths: string[] | Promise<string[]>) => void;
}

/** Returns functions that start imports. Their progress and result are shown in the navigation. */
export function useImport(sensor?: string): ImportActions {
  const showToast = useToast();

  async function importPaths(pendingPaths: string[] | Promise<string[]>): Promise<void> {
    try {
      const paths = await pendingPaths;
      if (paths.length > 0) await client.sources.import.mutate({ paths, sensor });
    } catch (error) {
      showToast(createErrorToast(error));
    }
  }

  return {
    chooseFiles: () => importPaths(files.choose({ title: 'Import captures, flow tables or logs', multiple: true })),
    importDropped: (droppedFiles) => importPaths(files.resolvePaths(droppedFiles)),
    importPaths,
  };
}
