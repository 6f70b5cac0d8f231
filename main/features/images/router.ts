import path from 'node:path';
import { z } from 'zod';
import { copyFileSafely } from '../../platform/replace-file.ts';
import { GALLERY_FILTERS, MAX_IMAGES_ADDED } from '../../shared/api/images.ts';
import { pluralize } from '../../shared/format/format.ts';
import { idSchema, idsSchema, pathSchema, procedure, router } from '../api/index.ts';
import { newCaseSchema } from '../cases/index.ts';
import { removeCategory, renameCategory } from './categories.ts';
import { CLASSIFICATION_QUEUE } from './classification-state.ts';
import { encodeJpegDataUrl, listImageIds, readImageDetail, readTiles, summariseGallery } from './gallery.ts';
import {
  clearImageLabels,
  excludeImages,
  labelImages,
  quarantineImages,
  releaseImages,
  removeImages,
  unmarkDuplicate,
} from './image-actions.ts';
import { citeImagesJob, enlargeImageJob, importImagesJob } from './jobs.ts';
import {
  getImageById,
  getVerifiedOriginalPath,
  type ImageImport,
  listImageImports,
  readPreview,
} from './repository/images.ts';

const categoryNameSchema = z.string().trim().min(1).max(100);
const singleImageProcedure = procedure.input(idSchema);
const multiImageProcedure = procedure.input(z.object({ ids: idsSchema }));
const importSchema = z.object({
  from: z.union([z.object({ paths: z.array(pathSchema).min(1) }), z.object({ caseId: z.int() })]),
  asExamples: z.boolean().optional(),
});

function getImportName({ from }: z.infer<typeof importSchema>): string {
  if ('caseId' in from) return `case ${from.caseId}`;
  return from.paths.length === 1 ? path.basename(from.paths[0]) : pluralize(from.paths.length, 'file');
}

function assertImagesFound({ added, exactCopies, nearCopies, reasons }: ImageImport): void {
  if (added + exactCopies + nearCopies > 0) return;
  const skipMessages = reasons.slice(0, 3).map(({ origin, reason }) => `${path.basename(origin)}: ${reason}`);
  throw new Error(['No image was found', ...skipMessages].join(' · '));
}

export const imagesRouter = router({
  import: procedure.input(importSchema).mutation(({ ctx: { jobs, workspace }, input }) => {
    const name = getImportName(input);
    const options = { title: `Import images from ${name}`, queue: CLASSIFICATION_QUEUE, onResult: assertImagesFound };
    return { jobId: jobs.start(importImagesJob, { ...input, name, workspace: workspace.directory }, options).id };
  }),
  imports: procedure.query(({ ctx }) => listImageImports(ctx.workspace.db)),

  summary: procedure.query(({ ctx }) => summariseGallery(ctx.workspace.db)),
  listIds: procedure
    .input(z.object({ filter: z.union([z.enum(GALLERY_FILTERS), z.int(), z.object({ like: z.int() })]) }))
    .query(({ ctx, input }) => listImageIds(ctx.workspace.db, input.filter)),
  tiles: multiImageProcedure.query(({ ctx, input }) => readTiles(ctx.workspace.db, input.ids)),
  detail: singleImageProcedure.query(({ ctx, input }) => readImageDetail(ctx.workspace.db, input.id)),
  /** Only `thumbnail` and `enlarged` send unblurred pixels to the renderer. */
  thumbnail: singleImageProcedure.query(({ ctx, input }) => {
    const clear = readPreview(ctx.workspace.db, input.id, 'clear');
    return clear && encodeJpegDataUrl(clear);
  }),
  enlarged: singleImageProcedure.mutation(({ ctx: { jobs, workspace }, input }) => {
    const options = { queue: 'image-view', keepProcess: true };
    return jobs.start(enlargeImageJob, { ...input, workspace: workspace.directory }, options).result;
  }),

  label: multiImageProcedure
    .input(z.object({ category: categoryNameSchema }))
    .mutation(({ ctx, input }) => labelImages(ctx.workspace.db, input.ids, input.category)),
  exclude: multiImageProcedure.mutation(({ ctx, input }) => excludeImages(ctx.workspace.db, input.ids)),
  clearLabels: multiImageProcedure.mutation(({ ctx, input }) => clearImageLabels(ctx.workspace.db, input.ids)),
  quarantine: multiImageProcedure.mutation(({ ctx, input }) => quarantineImages(ctx.workspace.db, input.ids)),
  release: multiImageProcedure.mutation(({ ctx, input }) => releaseImages(ctx.workspace.db, input.ids)),
  remove: multiImageProcedure.mutation(({ ctx, input }) => removeImages(ctx.workspace, input.ids)),
  unmarkDuplicate: singleImageProcedure.mutation(({ ctx, input }) => unmarkDuplicate(ctx.workspace.db, input.id)),
  renameCategory: singleImageProcedure
    .input(z.object({ name: categoryNameSchema }))
    .mutation(({ ctx, input }) => renameCategory(ctx.workspace.db, input.id, input.name)),
  removeCategory: singleImageProcedure.mutation(({ ctx, input }) => removeCategory(ctx.workspace.db, input.id)),

  saveOriginal: singleImageProcedure
    .input(z.object({ path: pathSchema }))
    .mutation(async ({ ctx: { workspace }, input }) => {
      const file = await getVerifiedOriginalPath(workspace, getImageById(workspace.db, input.id));
      await copyFileSafely(file, input.path);
    }),
  addToCase: procedure
    .input(
      z.object({
        destination: z.union([z.int().min(1), newCaseSchema]),
        ids: idsSchema.max(MAX_IMAGES_ADDED),
        revealed: z.boolean().default(false),
      }),
    )
    .mutation(({ ctx: { jobs, workspace }, input }) => {
      return jobs.start(citeImagesJob, { ...input, workspace: workspace.directory }, { queue: 'export' }).result;
    }),
});
