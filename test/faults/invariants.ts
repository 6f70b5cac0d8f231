import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { loadModel } from '../../main/detection/training/model-io.ts';
import { MATCH_FLAGGED } from '../../main/features/alerts/suppressions/hits.ts';
import { verifyAuditChain } from '../../main/storage/audit.ts';
import { verifyFlowFiles } from '../../main/storage/duckdb/verify.ts';
import { listRecordFiles } from '../../main/storage/flow-records.ts';
import { listModels } from '../../main/storage/model-registry.ts';
import { listSegmentFiles, listSegments } from '../../main/storage/segments.ts';
import { listSources } from '../../main/storage/sources.ts';
import type { Workspace } from '../../main/storage/workspace.ts';

/** Asserts the invariants that must hold at all times, even before the app restarts. */
export async function expectConsistentWorkspace(workspace: Workspace) {
  const { db, directory, flows } = workspace;
  expect([
    db.pragma('integrity_check', { simple: true }),
    db.pragma('foreign_key_check'),
    verifyAuditChain(db).fault,
  ]).toEqual(['ok', [], null]);
  await verifyFlowFiles(workspace);
  for (const { id, ingestStats, flows: stored } of listSources(db)) {
    expect(stored, `the flows of source ${id}`).toBe(ingestStats.flows);
    expect(new Set(listSegments(db, id).map(({ scoredWith }) => scoredWith)).size, `the scorings of source ${id}`).toBe(
      1,
    );
  }
  const alertedFlowCount = db.prepare('SELECT count(DISTINCT flow_id) FROM alert_flows').pluck().get();
  expect(alertedFlowCount, 'flagged flows in alerts').toBe(await flows.count({ where: MATCH_FLAGGED }));
  for (const { file } of listModels(db)) await loadModel(path.join(directory, file));
}

export function listOrphanedFiles({ db, directory }: Workspace) {
  const referencedFiles = new Set([...listSegments(db), ...listRecordFiles(db)].flatMap(listSegmentFiles));
  return fs
    .globSync(['{flows,scores,windows,staging}/*', '*/*.part'], { cwd: directory })
    .filter((file) => !referencedFiles.has(file));
}
