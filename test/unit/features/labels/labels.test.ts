import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { mapClassesToVerdicts } from '../../../../main/detection/training/class-mappings.ts';
import { closeAlerts, reopenAlerts } from '../../../../main/features/alerts/decisions.ts';
import { answerFlows, editLabels, requeueDeferredFlows } from '../../../../main/features/labels/answer.ts';
import { addClass, removeClass } from '../../../../main/features/labels/classes.ts';
import { exportLabels } from '../../../../main/features/labels/csv-export.ts';
import { importLabels } from '../../../../main/features/labels/csv-import.ts';
import { listLabelHistory, summarizeLabels } from '../../../../main/features/labels/label-queries.ts';
import { LABEL_COLUMN, readLabelTable } from '../../../../main/features/labels/training.ts';
import { labelTriageDecisions } from '../../../../main/features/labels/triage.ts';
import { removeSource } from '../../../../main/features/scoring/reconcile/commit-reconciled.ts';
import { undoAction } from '../../../../main/storage/actions.ts';
import { openWorkspace, type Workspace } from '../../../../main/storage/workspace.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createOfficeFlowSpecs } from '../../../support/traffic/office-flows.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows, queryAlerts } from '../alerts/alert-helpers.ts';
import {
  createLabelReply,
  createOfficeWorkspace,
  labelWithOracle,
  readLabelsByFlowId,
  selectQueueItems,
  setAnalyst,
  task,
} from './labelling-helpers.ts';

const readHistory = ({ db }: Workspace, show: 'all' | 'conflicts' = 'all') =>
  listLabelHistory(db, { task, show, limit: 100 }).flows;

describe('answers', () => {
  it('stores a skip separately from labels, supports undo, and survives a restart', async () => {
    const { workspace: original } = await createOfficeWorkspace();
    const firstSession = openWorkspace(original.directory);
    const [firstItem, secondItem, thirdItem] = await selectQueueItems(firstSession);
    await answerFlows(firstSession, createLabelReply('Tor'), [firstItem]);
    await answerFlows(firstSession, { task, answer: 'skip' }, [secondItem]);
    undoAction(firstSession.db, (await answerFlows(firstSession, createLabelReply('VPN'), [thirdItem])).actionId);
    firstSession.close();

    const workspace = openTempWorkspace(original.directory);
    const listQueuedFlowIds = async () => (await selectQueueItems(workspace, 400)).map(({ flowId }) => flowId);
    expect(readLabelsByFlowId(workspace)).toEqual({ [firstItem.flowId]: 'Tor' });
    expect(summarizeLabels(workspace.db, task)).toMatchObject({ labelled: 1, skipped: 1 });
    expect(await listQueuedFlowIds()).toContain(thirdItem.flowId);
    expect(await listQueuedFlowIds()).not.toContain(secondItem.flowId);
    requeueDeferredFlows(workspace.db, task, 'skip');
    expect((await selectQueueItems(workspace))[0]).toMatchObject({
      flowId: secondItem.flowId,
      reason: { type: 'revisit' },
    });
  });

  it('records the analyst, time and source of every answer, and excludes a flow with conflicting labels', async () => {
    const { workspace } = await createOfficeWorkspace(createOfficeFlowSpecs(10));
    const startedAtUs = Date.now() * 1000;
    setAnalyst(workspace, 'day shift');
    await answerFlows(workspace, createLabelReply('Tor'), [{ flowId: 1 }]);
    await answerFlows(workspace, createLabelReply('vpn'), [{ flowId: 1 }]);
    expect(readLabelsByFlowId(workspace)).toEqual({ 1: 'VPN' });
    setAnalyst(workspace, 'night shift');
    await answerFlows(workspace, createLabelReply('Benign'), [{ flowId: 1 }], 'grid');
    expect(readLabelsByFlowId(workspace)).toEqual({});
    const [{ snapshotId, entries }] = readHistory(workspace, 'conflicts');
    expect(entries).toMatchObject([
      { class: 'Benign', analyst: 'night shift', how: 'grid', isActive: true },
      { class: 'VPN', analyst: 'day shift', how: 'queue', isActive: true },
      { class: 'Tor', analyst: 'day shift', isActive: false },
    ]);
    expect(entries[2].at).toBeGreaterThanOrEqual(startedAtUs);

    const resolution = editLabels(workspace.db, createLabelReply('VPN'), [snapshotId]);
    expect([readLabelsByFlowId(workspace), readHistory(workspace, 'conflicts')]).toEqual([{ 1: 'VPN' }, []]);
    undoAction(workspace.db, resolution.actionId);
    expect(readHistory(workspace, 'conflicts')).toHaveLength(1);
  });

  it('trains on flow snapshots after the source is removed, and never on the holdout set', async () => {
    const shapes = createOfficeFlowSpecs(10);
    const { workspace, getTrueLabel } = await createOfficeWorkspace(shapes);
    await labelWithOracle(workspace, [{ flowId: 1 }], getTrueLabel);
    await answerFlows(workspace, createLabelReply('Tor'), [{ flowId: 2, audit: true }]);
    editLabels(workspace.db, createLabelReply('I2P'), [readHistory(workspace)[0].snapshotId]);
    await removeSource(workspace, 1);
    const { batch } = await readLabelTable(workspace, task);
    expect([batch.texts[LABEL_COLUMN]?.values, [...(batch.numbers.src_bytes ?? [])]]).toEqual([
      [getTrueLabel(1)],
      [shapes[0].sent],
    ]);
  });

  it('maps a custom class to the verdict that the analyst chose', async () => {
    const { workspace } = await createOfficeWorkspace(createOfficeFlowSpecs(10));
    addClass(workspace.db, task, 'Backups', 'benign');
    addClass(workspace.db, task, 'Tailscale', 'vpn');
    await labelWithOracle(workspace, [{ flowId: 1 }, { flowId: 2 }], (id) => (id === 1 ? 'Backups' : 'Tailscale'));
    const classes = (await readLabelTable(workspace, task)).batch.texts[LABEL_COLUMN]?.values ?? [];
    expect(mapClassesToVerdicts(classes).map(({ verdict }) => verdict)).toEqual(['benign', 'vpn']);
    expect(() => addClass(workspace.db, task, ' BACKUPS', null)).toThrow('already a class Backups');
    expect(() => addClass(workspace.db, 'category', 'Tor chat', null)).toThrow('the verdict Tor');
    expect(() => removeClass(workspace.db, task, 'Backups')).toThrow('still has labels');
    await expect(answerFlows(workspace, createLabelReply('Nonsense'), [{ flowId: 3 }])).rejects.toThrow(
      'no class “Nonsense”',
    );
  });
});

describe('triage decisions', () => {
  async function createTriageFixture() {
    const workspace = openTempWorkspace();
    await importFlows(workspace, ...[1, 2, 3, 4, 5, 6].map((host) => createWireGuardFlows(`10.0.0.${host}`, 1)));
    const ids = queryAlerts(workspace, { order: 'host' }).map(({ id }) => id);
    const readTriageLabels = async () => {
      await labelTriageDecisions(workspace);
      return Object.fromEntries(readHistory(workspace).map(({ flow, entries }) => [flow.src_ip, entries[0].class]));
    };
    return { workspace, ids, readTriageLabels };
  }

  it('become labels according to their resolution', async () => {
    const { workspace, ids, readTriageLabels } = await createTriageFixture();
    (['confirmed', 'authorised', 'false', 'duplicate'] as const).forEach((resolution, index) =>
      closeAlerts(workspace.db, [ids[index]], resolution),
    );
    closeAlerts(workspace.db, ids.slice(4), 'false');
    expect(await readTriageLabels()).toEqual({ '10.0.0.1': 'VPN', '10.0.0.2': 'VPN', '10.0.0.3': 'Benign' });
  });

  it('are invalidated by a reopen or an undo, and survive the removal of their source', async () => {
    const { workspace, ids, readTriageLabels } = await createTriageFixture();
    const closed = ids.slice(0, 3).map((id) => closeAlerts(workspace.db, [id], 'confirmed'));
    expect(Object.keys(await readTriageLabels())).toHaveLength(3);
    undoAction(workspace.db, closed[0].actionId);
    reopenAlerts(workspace.db, [ids[1]]);
    await removeSource(workspace, 1);
    expect(await readTriageLabels()).toEqual({ '10.0.0.3': 'VPN' });
  });
});

describe('CSV', () => {
  it('transfers labels, their authors and their features to a workspace that lacks the flows', async () => {
    const { workspace, getTrueLabel } = await createOfficeWorkspace(createOfficeFlowSpecs(60));
    setAnalyst(workspace, '=day shift');
    await labelWithOracle(workspace, await selectQueueItems(workspace, 12), getTrueLabel);
    const file = path.join(scratchDirectory(), 'labels.csv');
    expect(await exportLabels(workspace.db, file)).toBe(12);
    expect(fs.readFileSync(file, 'utf8')).toContain(",'=day shift,");

    const other = openTempWorkspace();
    const imported = await importLabels(other, file, 'category');
    const summariseHistory = (target: Workspace) =>
      readHistory(target).map(({ flow, audit, entries: [entry] }) => [
        flow.start,
        flow.duration,
        flow.src_bytes,
        flow.record_number,
        audit,
        entry.class,
        entry.analyst,
        entry.at,
      ]);
    expect(summariseHistory(other)).toEqual(summariseHistory(workspace));
    for (const target of [workspace, other])
      expect((await importLabels(target, file, task)).result).toMatchObject({ added: 0, known: 12 });
    undoAction(other.db, imported.actionId);
    expect(readHistory(other)).toEqual([]);
  });

  it('matches stored flows by endpoints and time, and reports every other row', async () => {
    const shapes = createOfficeFlowSpecs(10);
    const { workspace } = await createOfficeWorkspace(shapes);
    await answerFlows(workspace, createLabelReply('Tor'), [{ flowId: 3 }]);
    const formatRow = (index: number, name: string) =>
      `2026-03-10 09:00:0${index};10.0.0.${index + 1};${20_000 + index};${shapes[index].server};443;${name}`;
    const lines = [
      'Timestamp;Src IP;Src Port;Dst IP;Dst Port;Label',
      formatRow(0, 'NonVPN'),
      formatRow(1, ' vpn '),
      formatRow(2, 'VPN'),
      formatRow(3, ''),
      formatRow(4, 'Teapot'),
      formatRow(5, 'Tor').replace(';443;', ';80;'),
    ];
    const { result } = await importLabels(workspace, writeTempFile('theirs.csv', lines.join('\r\n')), task);
    expect(readLabelsByFlowId(workspace)).toEqual({ 1: 'Benign', 2: 'VPN' });
    expect(readHistory(workspace, 'conflicts').map(({ flow }) => flow.id)).toEqual([3]);
    expect(result.rejected).toEqual([
      { first: 4, rows: 1, reason: 'has no label' },
      { first: 5, rows: 1, reason: expect.stringContaining('“Teapot”') },
      { first: 6, rows: 1, reason: 'fits no flow of this workspace' },
    ]);
    await expect(
      importLabels(workspace, writeTempFile('bare.csv', 'src_ip,bytes\n10.0.0.1,5\n'), task),
    ).rejects.toThrow('no column of labels');
  });
});
