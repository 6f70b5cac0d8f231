import { runSelectLabelRoundJob } from '../../../../main/features/labelling/queue-job.ts';
import type { QueueItem } from '../../../../main/features/labelling/queue.ts';
import { answerFlows, type LabelAnswer } from '../../../../main/features/labels/answer.ts';
import { listExamples } from '../../../../main/features/labels/training.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { writeSettings } from '../../../../main/storage/settings.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { createOfficeFlowSpecs, saveFlows, TUNNEL_SERVER } from '../../../support/traffic/office-flows.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

export const task = 'traffic';
export const createLabelReply = (name: string): LabelAnswer => ({ task, answer: 'label', class: name });

/** Creates a workspace in which the flow with id n has the nth of `shapes`. */
export async function createOfficeWorkspace(shapes = createOfficeFlowSpecs(400)) {
  const workspace = openTempWorkspace();
  await importFiles(workspace, [saveFlows(scratchDirectory(), shapes)]);
  const getTrueLabel = (flowId: number): string => (shapes[flowId - 1].server === TUNNEL_SERVER ? 'VPN' : 'Benign');
  return { workspace, getTrueLabel };
}

export function selectQueueItems({ directory }: Workspace, size = 10, spotChecks: number[] = []) {
  return runSelectLabelRoundJob({ workspace: directory, task, flaggedOnly: false, size, spotChecks });
}

export async function labelWithOracle(
  workspace: Workspace,
  items: Pick<QueueItem, 'flowId'>[],
  oracle: (flowId: number) => string,
) {
  for (const [name, classItems] of Map.groupBy(items, ({ flowId }) => oracle(flowId))) {
    await answerFlows(
      workspace,
      createLabelReply(name),
      classItems.map((item) => ({ ...item, duplicateIds: [] })),
    );
  }
}

export async function runLabelRounds(workspace: Workspace, roundCount: number, oracle: (flowId: number) => string) {
  for (let round = 0; round < roundCount; round++)
    await labelWithOracle(workspace, await selectQueueItems(workspace, 24), oracle);
}

export function readLabelsByFlowId({ db }: Workspace) {
  return Object.fromEntries(listExamples(db, task).map((example) => [example.flowId, example.class]));
}

export function setAnalyst({ db }: Workspace, analyst: string) {
  writeSettings(db, { analyst });
}
