import { describe, expect, it } from 'vitest';
import { computeTrend, computeWilsonInterval } from '../../../../main/features/labelling/curve.ts';
import { runSelectLabelRoundJob } from '../../../../main/features/labelling/queue-job.ts';
import { runReviewLabelsJob } from '../../../../main/features/labelling/review.ts';
import { answerFlows, editLabels } from '../../../../main/features/labels/answer.ts';
import { summarizeLabels } from '../../../../main/features/labels/label-queries.ts';
import { listExamples } from '../../../../main/features/labels/training.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { SingleFlightCache } from '../../../../main/platform/jobs/single-flight-cache.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { createOfficeFlowSpecs, saveFlows } from '../../../support/traffic/office-flows.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows } from '../alerts/alert-helpers.ts';
import {
  createLabelReply,
  createOfficeWorkspace,
  labelWithOracle,
  runLabelRounds,
  selectQueueItems,
  task,
} from '../labels/labelling-helpers.ts';

describe('the queue', () => {
  it('starts with every kind of flow, including rare ones, before any label or model exists', async () => {
    const getFlowKind = (index: number) => (index < 560 ? 0 : 1 + (index % 4));
    const shapes = createOfficeFlowSpecs(600, 0).map((shape, index) => {
      const scale = 30 ** getFlowKind(index);
      return { ...shape, packets: shape.packets * scale, sent: shape.sent * scale, received: shape.received * scale };
    });
    const { workspace } = await createOfficeWorkspace(shapes);
    const items = await selectQueueItems(workspace, 24);
    expect(new Set(items.map(({ flowId }) => getFlowKind(flowId - 1))).size).toBe(5);
    expect(items.flatMap(({ probabilities }) => probabilities)).toEqual([]);
  });

  it('queues one of a thousand identical flows, and one answer labels its duplicates', async () => {
    const ambiguousShape = { server: '198.51.100.1', packets: 50, sent: 9000, received: 9000, seconds: 4 };
    const { workspace, getTrueLabel } = await createOfficeWorkspace([
      ...createOfficeFlowSpecs(26, 0.5),
      ...Array(1000).fill(ambiguousShape),
    ]);
    await labelWithOracle(
      workspace,
      [1, 2, 3, 4, 5, 6].map((flowId) => ({ flowId })),
      getTrueLabel,
    );
    const items = await selectQueueItems(workspace, 10);
    const duplicateItems = items.filter(({ flowId }) => flowId > 26);
    expect([items.length, duplicateItems.length, duplicateItems[0].duplicateIds.length]).toEqual([10, 1, 999]);
    expect(duplicateItems[0].probabilities).toHaveLength(2);

    await answerFlows(workspace, createLabelReply('Proxy'), duplicateItems);
    expect(summarizeLabels(workspace.db, task)).toMatchObject({ labelled: 1006, training: 7 });
    expect((await selectQueueItems(workspace, 100)).filter(({ flowId }) => flowId > 26)).toEqual([]);
    expect(
      editLabels(workspace.db, createLabelReply('Benign'), [listExamples(workspace.db, task)[6].snapshotId]).result,
    ).toBe(1000);
  });

  it('includes sources of different formats as they are imported, and is empty without any', async () => {
    const workspace = openTempWorkspace();
    expect(await selectQueueItems(workspace)).toEqual([]);
    await importFlows(workspace, createWireGuardFlows('10.0.0.1', 1));
    expect(await selectQueueItems(workspace)).toHaveLength(1);
    await importFiles(workspace, [saveFlows(scratchDirectory(), createOfficeFlowSpecs(5))]);
    expect(await selectQueueItems(workspace)).toHaveLength(6);
  });

  it("queues flagged flows first, regardless of the model's confidence", async () => {
    const { workspace, getTrueLabel } = await createOfficeWorkspace();
    await runLabelRounds(workspace, 1, getTrueLabel);
    await importFlows(workspace, createWireGuardFlows('10.0.9.9', 1));
    const [first] = await selectQueueItems(workspace);
    expect(first).toMatchObject({ flowId: 401, reason: { text: expect.stringContaining('Its verdict is “VPN”') } });
    await answerFlows(workspace, createLabelReply('VPN'), [first]);
    expect((await selectQueueItems(workspace)).filter(({ reason }) => reason.type === 'suspected')).toEqual([]);
  });

  it('samples the same holdout flows regardless of the answers, and shows no prediction for them', async () => {
    const holdoutSamples = [];
    for (const oracle of [() => 'Benign', (id: number) => (id % 2 ? 'Tor' : 'VPN')]) {
      const { workspace } = await createOfficeWorkspace();
      await runLabelRounds(workspace, 1, oracle);
      holdoutSamples.push((await selectQueueItems(workspace, 24)).filter(({ audit }) => audit));
    }
    expect(holdoutSamples[0]).toHaveLength(8);
    expect(holdoutSamples[1]).toEqual(holdoutSamples[0]);
  });

  it("reports the model's improvement on the holdout set, and a label that the others contradict", async () => {
    const { workspace, getTrueLabel } = await createOfficeWorkspace();
    await runLabelRounds(workspace, 5, getTrueLabel);
    const mislabelled = listExamples(workspace.db, task).findLast(
      ({ isHoldout, class: name }) => !isHoldout && name === 'VPN',
    );
    await answerFlows(workspace, createLabelReply('Benign'), [{ flowId: Number(mislabelled?.flowId) }]);
    const { steps, trend, suspects, detectionAccuracy } = await runReviewLabelsJob({
      workspace: workspace.directory,
      task,
    });
    const audit = listExamples(workspace.db, task).filter((example) => example.isHoldout);
    expect(detectionAccuracy).toBe(audit.filter((example) => example.class === 'Benign').length / audit.length);
    expect(steps[0].high).toBeLessThan(Number(steps.at(-1)?.low));
    expect(trend).toBe('flat');
    expect(suspects).toMatchObject([{ snapshotId: mislabelled?.snapshotId, predictedClass: 'VPN' }]);
  });
});

it('learns a category that only host context reveals', async () => {
  // Flows alternate between hosts, and every third flow of the odd hosts is a large download. All other flows are
  // similar.
  const isStreaming = (flowId: number) => flowId % 2 === 1;
  const isDownload = (flowId: number) => isStreaming(flowId) && flowId % 3 === 0;
  const shapes = createOfficeFlowSpecs(400, 0).map((shape, index) =>
    isDownload(index + 1) ? { ...shape, received: 5e7 } : shape,
  );
  const { workspace } = await createOfficeWorkspace(shapes);
  const getTrueLabel = (flowId: number) => (isStreaming(flowId) ? 'Video streaming' : 'Chat');
  const jobInput = { workspace: workspace.directory, task: 'category' } as const;
  for (const flowId of Array.from({ length: 60 }, (_, index) => 5 * index + 1).filter((id) => !isDownload(id))) {
    await answerFlows(workspace, { ...createLabelReply(getTrueLabel(flowId)), task: 'category' }, [
      { flowId, audit: flowId > 200 },
    ]);
  }
  const predictedItems = (await runSelectLabelRoundJob({ ...jobInput, flaggedOnly: false, size: 12 })).filter(
    ({ audit }) => !audit,
  );
  expect(predictedItems.map(({ probabilities }) => probabilities[0].class)).toEqual(
    predictedItems.map(({ flowId }) => getTrueLabel(flowId)),
  );
  expect((await runReviewLabelsJob(jobInput)).steps.at(-1)?.accuracy).toBe(1);
});

describe('the learning curve', () => {
  it("uses Wilson's interval, matching Newcombe's worked example", () => {
    expect(computeWilsonInterval(81, 263)).toMatchObject({
      low: expect.closeTo(0.2553, 3),
      high: expect.closeTo(0.3662, 3),
    });
  });

  it('reports a plateau only when the sample is large enough', () => {
    const createOutcomes = (correctCount: number, totalCount: number) =>
      Array.from({ length: totalCount }, (_, index) => index < correctCount);
    expect(computeTrend(createOutcomes(9, 10), createOutcomes(9, 10))).toBe('unclear');
    expect(computeTrend(createOutcomes(90, 100), createOutcomes(90, 100))).toBe('flat');
    expect(computeTrend(createOutcomes(80, 100), createOutcomes(90, 100))).toBe('rising');
  });
});

it('retrains once for all answers that arrive during a round', async () => {
  const cache = new SingleFlightCache<number>();
  const started: number[] = [];
  let state = 0;
  const getResult = () =>
    cache.get(
      () => String(state),
      async () => started[started.push(state) - 1],
    );
  const results = [0, 1, 2, 3].map((next) => ((state = next), getResult()));
  expect([await Promise.all(results), started]).toEqual([
    [0, 3, 3, 3],
    [0, 3],
  ]);
});
