import { expect, test } from 'vitest';
import { closeAlerts } from '../../../../main/features/alerts/decisions.ts';
import { raiseAlerts, readFlaggedFlows } from '../../../../main/features/alerts/raise.ts';
import { answerFlows } from '../../../../main/features/labels/answer.ts';
import { addClass, getTrainingClassName } from '../../../../main/features/labels/classes.ts';
import { labelTriageDecisions } from '../../../../main/features/labels/triage.ts';
import { createTextColumn } from '../../../../main/shared/flows/batch.ts';
import { listSegments } from '../../../../main/storage/segments.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows, queryAlerts } from '../alerts/alert-helpers.ts';

async function closeAllAlerts(workspace, resolution) {
  closeAlerts(
    workspace.db,
    queryAlerts(workspace).map(({ id }) => id),
    resolution,
  );
  await labelTriageDecisions(workspace);
  return workspace.db.prepare(`SELECT task, class FROM standing_labels WHERE how = 'triage'`).all();
}

test.each(['traffic', 'attack'])('confirming an alert of a custom %s class assigns that class', async (task) => {
  const workspace = openTempWorkspace();
  const { db, flows } = workspace;
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 1));
  const service = getTrainingClassName(addClass(db, task, 'Cryptomining', 'attack').result);
  const flagged = await readFlaggedFlows(db, flows);
  Object.assign(flagged.batches[0].texts, {
    verdict: createTextColumn(['attack']),
    service: createTextColumn([service]),
  });
  raiseAlerts(db, listSegments(db), flagged);
  expect(await closeAllAlerts(workspace, 'confirmed')).toEqual([{ task, class: 'Cryptomining' }]);
});

test.each([
  ['confirmed', 'vpn'],
  ['false', 'benign'],
])('closing as %s keeps the custom %s class that a flow already has', async (resolution, verdict) => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 1));
  addClass(workspace.db, 'traffic', 'Backups', verdict);
  await answerFlows(workspace, { task: 'traffic', answer: 'label', class: 'Backups' }, [{ flowId: 1 }]);
  expect(await closeAllAlerts(workspace, resolution)).toEqual([{ task: 'traffic', class: 'Backups' }]);
});

test('a bulk close labels a bounded sample, once', async () => {
  const workspace = openTempWorkspace();
  await importFlows(
    workspace,
    ...Array.from({ length: 400 }, (_, index) => createWireGuardFlows(`10.0.${index >> 7}.${1 + (index % 128)}`, 1)),
  );
  expect(await closeAllAlerts(workspace, 'confirmed')).toHaveLength(250);
  await labelTriageDecisions(workspace);
  expect(workspace.db.prepare('SELECT count(*) FROM labels').pluck().get()).toBe(250);
});
