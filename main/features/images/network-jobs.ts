import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { saveModelFile } from '../../ml/model-file.ts';
import type { EpochMetrics, JobContext, Progress } from '../../platform/job-context.ts';
import { pluralize } from '../../shared/format/format.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import { Staging } from '../../storage/staging.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { downloadMobileNet } from './embedding/download.ts';
import { listStoredExamples, readImagePixels } from './embedding/stored-embeddings.ts';
import { readMobileNet } from './embedding/weights.ts';
import { mobileNetSchema, siameseNetworkSchema } from './network-schemas.ts';
import type { Pixels } from './recognition/decode.ts';
import { getNetworkPath, updateClassifierConfig } from './repository/classifier-config.ts';
import { trainSiameseNetwork } from './siamese/network.ts';

async function storeBackbone(workspace: Workspace, weightsDirectory: string, from: string): Promise<void> {
  const weights = readMobileNet(weightsDirectory, from);
  const backbone = { file: `mobilenet-${weights.sha256}.model`, from, sha256: weights.sha256 };
  await saveModelFile(getNetworkPath(workspace, backbone.file), mobileNetSchema.encode(weights));
  runAuditedAction(
    workspace.db,
    { kind: 'images.network', summary: `Added MobileNet from ${from}`, details: backbone },
    () => updateClassifierConfig(workspace.db, { backbone, usesSiameseNetwork: false }),
  );
}

/** Copies MobileNet's weights into the workspace, and selects them for classification. */
export function runAddBackboneJob(
  { from, workspace: workspaceDirectory }: { workspace: string; from: { directory: string } | { url: string } },
  jobContext: JobContext,
): Promise<void> {
  return withWorkspace(workspaceDirectory, async (workspace) => {
    if ('directory' in from) return storeBackbone(workspace, from.directory, path.basename(from.directory));
    using staging = new Staging(workspace);
    await downloadMobileNet(from.url, staging.directory, jobContext);
    await storeBackbone(workspace, staging.directory, new URL(from.url).host);
  });
}

/** Trains the paper's Siamese network on the examples. It is not used until the analyst selects it. */
export function runTrainSiameseNetworkJob(
  input: { workspace: string; epochs: number },
  jobContext: JobContext,
): Promise<void> {
  return withWorkspace(input.workspace, async (workspace) => {
    const examples = listStoredExamples(workspace.db);
    const images: Pixels[] = [];
    for (const { id } of examples) images.push(await readImagePixels(workspace, id));
    const epochs: EpochMetrics[] = [];
    const onProgress = (progress: Progress): void => {
      if (progress.epochMetrics) epochs.push(progress.epochMetrics);
      jobContext.onProgress?.(progress);
    };
    const labels = examples.map(({ label }) => label);
    const network = await trainSiameseNetwork(images, labels, { ...jobContext, epochs: input.epochs, onProgress });
    const networkMetadata = {
      file: `siamese-${randomUUID()}.model`,
      examples: examples.length,
      trainedAt: getNowMicros(),
      epochs,
    };
    await saveModelFile(getNetworkPath(workspace, networkMetadata.file), siameseNetworkSchema.encode(network));
    const summary = `Trained the paper's network on ${pluralize(examples.length, 'example')}`;
    runAuditedAction(workspace.db, { kind: 'images.network', summary }, () =>
      updateClassifierConfig(workspace.db, { siameseNetwork: networkMetadata }),
    );
  });
}
