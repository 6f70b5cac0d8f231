// Bulk triage actions on 50,000 alerts, with a concurrent command-line import.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { closeAlerts, reopenAlerts, snoozeAlerts } from '../../main/features/alerts/decisions.ts';
import { findAlerts } from '../../main/features/alerts/queue.ts';
import { reconcileAlerts } from '../../main/features/alerts/reconcile.ts';
import { addSuppression } from '../../main/features/alerts/suppressions/suppressions.ts';
import { citeEvidence } from '../../main/features/cases/citations.ts';
import { labelTriageDecisions } from '../../main/features/labels/triage.ts';
import { APP_ROOT } from '../../main/platform/paths.ts';
import { HOUR } from '../../main/shared/format/format.ts';
import { getNowMicros } from '../../main/shared/format/time.ts';
import { undoAction } from '../../main/storage/actions.ts';
import { openWorkspace } from '../../main/storage/workspace.ts';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';

const ALERT_COUNT = 50_000;
const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-bench-'));
const workspaceDirectory = path.join(directory, 'workspace');

function importHosts(subnet: number, hostCount: number) {
  const flows = Array.from({ length: hostCount }, (_, index) =>
    createWireGuardFlow(
      [`10.${subnet}.${Math.floor(index / 250)}.${1 + (index % 250)}`, 40_000],
      ['203.0.113.9', 51820],
    ),
  );
  const capture = saveCapture(directory, `${subnet}.pcap`, flows);
  const entry = path.join(APP_ROOT, 'main/app/cli/nightjar.entry.ts');
  return promisify(execFile)(process.execPath, [entry, 'import', capture, '--workspace', workspaceDirectory]);
}

await importHosts(1, ALERT_COUNT);
const workspace = openWorkspace(workspaceDirectory);
const { db } = workspace;
const { ids } = findAlerts(db);
const results = [];

async function measureAction(action: string, run) {
  const startedAt = performance.now();
  const cpuAtStart = process.threadCpuUsage();
  const rssAtStart = process.memoryUsage.rss();
  const result = await run();
  reconcileAlerts(db);
  const { user, system } = process.threadCpuUsage(cpuAtStart);
  results.push({
    action,
    ms: Math.round(performance.now() - startedAt),
    cpuMs: Math.round((user + system) / 1000),
    rssGrowthMegabytes: Math.round((process.memoryUsage.rss() - rssAtStart) / 2 ** 20),
  });
  return result;
}

const concurrentImport = importHosts(2, 10);
const { actionId } = await measureAction('close', () => closeAlerts(db, ids, 'confirmed'));
await measureAction('label in the background', () => labelTriageDecisions(workspace));
await concurrentImport;
await measureAction('undo the close', () => undoAction(db, actionId));
await measureAction('snooze', () => snoozeAlerts(db, ids, getNowMicros() + HOUR));
closeAlerts(db, ids, 'confirmed');
await measureAction('list', () => findAlerts(db));
await measureAction('reopen', () => reopenAlerts(db, ids));
const suppression = await measureAction('suppress', () =>
  addSuppression(workspace, { query: 'verdict:vpn', reason: 'All', expiresAt: null }),
);
undoAction(db, suppression.actionId);
const scoring = { nightjar: 'bench', models: [], relayLists: [], stale: false };
await measureAction('escalate', () => citeEvidence(workspace, { title: 'All' }, { alertIds: ids }, scoring));
console.log(`${ids.length} alerts. The concurrent import succeeded.`);
console.table(results);
workspace.close();
fs.rmSync(directory, { recursive: true });
