import { client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { useToastOnError } from '../../components/use-action.ts';

interface ImageImports {
  chooseDirectory: () => void;
  chooseFiles: () => void;
  chooseExamples: () => void;
  importDropped: (droppedFiles: File[]) => void;
}

/** Starts imports. Progress appears in the navigation, and results on the Imports tab. */
export function useImageImports(): ImageImports {
  const attempt = useToastOnError();
  async function startImport(pendingPaths: Promise<string[]>, asExamples = false): Promise<void> {
    const paths = await pendingPaths;
    if (paths.length > 0) await client.images.import.mutate({ from: { paths }, asExamples });
  }
  return {
    chooseDirectory: () => attempt(startImport(files.choose({ title: 'Import a folder of images', folder: true }))),
    chooseFiles: () =>
      attempt(startImport(files.choose({ title: 'Import images, zip archives or saved pages', multiple: true }))),
    chooseExamples: () =>
      attempt(startImport(files.choose({ title: 'Import a folder for each category', folder: true }), true)),
    importDropped: (droppedFiles) => attempt(startImport(files.resolvePaths(droppedFiles))),
  };
}
