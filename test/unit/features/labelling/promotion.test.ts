import { describe, expect, it } from 'vitest';
import { closeAlerts } from '../../../../main/features/alerts/decisions.ts';
import { runAcceptCandidateJob, runTrainCandidateJob } from '../../../../main/features/labelling/candidate.ts';
import { evaluatePromotionChecks } from '../../../../main/features/labelling/promotion-checks.ts';
import { type Candidate, readCandidate } from '../../../../main/features/labelling/stored-candidate.ts';
import { answerFlows } from '../../../../main/features/labels/answer.ts';
import { listExamples } from '../../../../main/features/labels/training.ts';
import { promoteModel, rollBackModel } from '../../../../main/features/models/repository.ts';
import { removeSource } from '../../../../main/features/scoring/reconcile/commit-reconciled.ts';
import { rescoreSources } from '../../../../main/features/scoring/rescore.ts';
import { matchValue } from '../../../../main/shared/query/tree.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { createOfficeFlowSpecs } from '../../../support/traffic/office-flows.ts';
import { createWireGuardFlows, importFlows, queryAlerts } from '../alerts/alert-helpers.ts';
import {
  createLabelReply,
  createOfficeWorkspace,
  labelWithOracle,
  readLabelsByFlowId,
  runLabelRounds,
  selectQueueItems,
  task,
} from '../labels/labelling-helpers.ts';

async function trainTestCandidate({ db, directory }: Workspace) {
  await runTrainCandidateJob({ workspace: directory, task }, {});
  return readCandidate(db, task) as Candidate;
}

const listFailedChecks = ({ db }: Workspace, candidate: Candidate) =>
  evaluatePromotionChecks(db, task, candidate).checks.flatMap(({ title, passed }) => (passed === false ? title : []));
const toQueueItems = (ids: number[]) => ids.map((flowId) => ({ flowId }));
const createRange = (start: number, count: number) => Array.from({ length: count }, (_, index) => start + index);

describe('a candidate model', () => {
  it('is eligible once its changes are checked, matches its preview, retains decisions, and rolls back', async () => {
    const { workspace, getTrueLabel } = await createOfficeWorkspace();
    const { db } = workspace;
    await runLabelRounds(workspace, 3, getTrueLabel);
    await importFlows(workspace, createWireGuardFlows('10.0.9.9', 3));
    closeAlerts(db, [queryAlerts(workspace)[0].id], 'authorised');
    const candidate = await trainTestCandidate(workspace);
    const { state, pendingFlowIds } = evaluatePromotionChecks(db, task, candidate);
    expect(state).toBe('checking');
    const spotChecks = (await selectQueueItems(workspace, 24, pendingFlowIds)).filter(
      ({ reason }) => reason.type === 'spot-check',
    );
    await labelWithOracle(workspace, spotChecks, getTrueLabel);
    expect(evaluatePromotionChecks(db, task, candidate).state).toBe('offered');

    const labels = readLabelsByFlowId(workspace);
    const closed = queryAlerts(workspace, { status: 'closed' });
    const countVpnFlows = () => workspace.flows.count({ where: matchValue('verdict', 'vpn') });
    const { id } = await runAcceptCandidateJob({ ...candidate, workspace: workspace.directory });
    promoteModel(db, id);
    await rescoreSources(workspace);
    const tunnelCount = createRange(1, 400).filter((flowId) => getTrueLabel(flowId) === 'VPN').length;
    expect(candidate.preview.changes).toMatchObject([{ from: 'benign', to: 'vpn', flowCount: tunnelCount }]);
    expect(await countVpnFlows()).toBe(3 + tunnelCount);
    expect([readLabelsByFlowId(workspace), queryAlerts(workspace, { status: 'closed' })]).toEqual([labels, closed]);
    rollBackModel(db, id);
    await rescoreSources(workspace);
    expect(await countVpnFlows()).toBe(3);
  });

  it('is withheld when a few wrong labels would flag ordinary flows', async () => {
    const { workspace, getTrueLabel } = await createOfficeWorkspace();
    const uploads = createRange(1, 400).filter((id) => getTrueLabel(id) === 'VPN');
    await labelWithOracle(workspace, toQueueItems(createRange(1, 30)), (id) =>
      uploads.includes(id) ? 'Tor' : 'Benign',
    );
    await answerFlows(
      workspace,
      createLabelReply('Benign'),
      createRange(100, 25).map((flowId) => ({ flowId, audit: true })),
    );
    const candidate = await trainTestCandidate(workspace);
    expect(listFailedChecks(workspace, candidate)).toContain('Holdout set');
    expect(evaluatePromotionChecks(workspace.db, task, candidate)).toMatchObject({
      state: 'withheld',
      pendingFlowIds: [],
    });
  });

  it('is withheld when spot checks find false positives that the holdout set misses', async () => {
    const { workspace, getTrueLabel } = await createOfficeWorkspace(createOfficeFlowSpecs(600, 0.05));
    const [uploads, downloads] = ['VPN', 'Benign'].map((name) =>
      createRange(1, 600).filter((id) => getTrueLabel(id) === name),
    );
    await labelWithOracle(workspace, toQueueItems([...uploads.slice(0, 6), ...downloads.slice(0, 20)]), getTrueLabel);
    await answerFlows(
      workspace,
      createLabelReply('Benign'),
      downloads.slice(-25).map((flowId) => ({ flowId, audit: true })),
    );
    const candidate = await trainTestCandidate(workspace);
    expect(listFailedChecks(workspace, candidate)).toEqual([]);
    await labelWithOracle(
      workspace,
      toQueueItems(evaluatePromotionChecks(workspace.db, task, candidate).pendingFlowIds),
      () => 'Benign',
    );
    expect(listFailedChecks(workspace, candidate)).toEqual(['Changed verdicts']);
  });

  it('is withheld when it loses known positives of one class, regardless of its holdout gain', async () => {
    const { workspace, getTrueLabel } = await createOfficeWorkspace();
    await runLabelRounds(workspace, 3, getTrueLabel);
    const candidate = await trainTestCandidate(workspace);
    await answerFlows(
      workspace,
      createLabelReply('Tor'),
      toQueueItems([createRange(1, 400).find((id) => !readLabelsByFlowId(workspace)[id]) ?? 0]),
    );
    const { snapshotId } = listExamples(workspace.db, task).at(-1) ?? { snapshotId: 0 };
    const tested = [...candidate.tested, { snapshotId, before: 'tor', after: '' }];
    expect(listFailedChecks(workspace, { ...candidate, tested })).toContain('Known Tor');
  });

  it('is tested on flow snapshots after their source is removed', async () => {
    const { workspace, getTrueLabel } = await createOfficeWorkspace();
    await runLabelRounds(workspace, 3, getTrueLabel);
    await removeSource(workspace, 1);
    const [audit] = evaluatePromotionChecks(workspace.db, task, await trainTestCandidate(workspace)).checks;
    expect(audit).toMatchObject({ passed: true, detail: expect.stringMatching(/^24 of 24 right, against 1\d now/) });
  });
});
