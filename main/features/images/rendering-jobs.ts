import fs from 'node:fs';
import { Random } from '../../ml/random.ts';
import type { ActionResult } from '../../storage/actions.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { citeImages, type CiteImagesInput } from './cite-images.ts';
import { encodeJpegDataUrl } from './gallery.ts';
import { renderLargePreview } from './recognition/previews.ts';
import { computeTsne } from './recognition/tsne.ts';
import { readProjections } from './repository/embeddings.ts';
import { getImageById, getVerifiedOriginalPath } from './repository/images.ts';

/** t-SNE is quadratic in the number of points, so larger collections are sampled. */
const MAX_MAP_POINTS = 1200;

export function computeImageMap(input: { workspace: string }): Promise<{ id: number; x: number; y: number }[]> {
  return withWorkspace(input.workspace, async ({ db }) => {
    const sample = new Random(1).shuffle([...readProjections(db)]).slice(0, MAX_MAP_POINTS);
    return computeTsne(sample.map(([, projection]) => projection)).map(([x, y], index) => ({
      id: sample[index][0],
      x,
      y,
    }));
  });
}

export function enlargeImage(input: { workspace: string; id: number }): Promise<string> {
  return withWorkspace(input.workspace, async (workspace) => {
    const file = await getVerifiedOriginalPath(workspace, getImageById(workspace.db, input.id));
    return encodeJpegDataUrl(await renderLargePreview(await fs.promises.readFile(file)));
  });
}

export function runCiteImagesJob(input: CiteImagesInput & { workspace: string }): Promise<ActionResult<number>> {
  return withWorkspace(input.workspace, (workspace) => citeImages(workspace, input));
}
