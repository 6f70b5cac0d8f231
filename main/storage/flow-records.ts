// A flow that several records make up keeps each of them, so that it can be rebuilt when a source is added or removed.
import { type Database, IDS_SUBQUERY } from './database.ts';
import type { FlowFiles, Segment } from './segments.ts';

export interface StoredRecord {
  flowId: number;
  file: FlowFiles;
  row: number;
}

export function listRecordFiles(db: Database): FlowFiles[] {
  return db
    .prepare<[], Omit<FlowFiles, 'windowFiles'> & { windowFiles: string }>(
      `SELECT flow_file AS flowFile, window_files AS windowFiles, first_id AS firstId, length, source_id AS sourceId
       FROM record_files`,
    )
    .all()
    .map((row) => ({ ...row, windowFiles: JSON.parse(row.windowFiles) as FlowFiles['windowFiles'] }));
}

/** A flow that has only one record is absent from the result. */
export function listStoredRecords(db: Database, flowIds: number[]): StoredRecord[] {
  if (flowIds.length === 0) return [];
  const files = new Map(listRecordFiles(db).map((file) => [file.flowFile, file]));
  return db
    .prepare<object, { flowId: number; flowFile: string; row: number }>(
      `SELECT flow_id AS flowId, flow_file AS flowFile, row FROM flow_records WHERE flow_id IN ${IDS_SUBQUERY}`,
    )
    .all({ ids: JSON.stringify(flowIds) })
    .map(({ flowId, flowFile, row }) => ({ flowId, row, file: files.get(flowFile) as FlowFiles }));
}

/** The flows with several records that lie in `segments`, or that have a record from one of `sourceIds`. */
export function listSharedFlowIds(db: Database, segments: Segment[], sourceIds: number[]): Set<number> {
  const inSegment = db.prepare<Segment, number>(
    'SELECT flow_id FROM flow_records WHERE flow_id >= :firstId AND flow_id < :firstId + :length',
  );
  const fromSource = db.prepare<[number], number>(
    'SELECT flow_id FROM record_files JOIN flow_records USING (flow_file) WHERE source_id = ?',
  );
  return new Set([
    ...segments.flatMap((segment) => inSegment.pluck().all(segment)),
    ...sourceIds.flatMap((id) => fromSource.pluck().all(id)),
  ]);
}

/** The other sources that have a record of one of this source's conversations. */
export function listLinkedSourceIds(db: Database, sourceId: number): number[] {
  return db
    .prepare<object, number>(
      `SELECT DISTINCT source_id FROM flow_records JOIN record_files USING (flow_file)
       WHERE source_id != :sourceId AND flow_id IN (
         SELECT flow_id FROM record_files JOIN flow_records USING (flow_file) WHERE source_id = :sourceId)`,
    )
    .pluck()
    .all({ sourceId });
}

/** Replaces the records of `flowIds`, and forgets the files that then hold none. */
export function replaceStoredRecords(db: Database, flowIds: Iterable<number>, records: StoredRecord[]): void {
  db.prepare(`DELETE FROM flow_records WHERE flow_id IN ${IDS_SUBQUERY}`).run({ ids: JSON.stringify([...flowIds]) });
  const insertFile = db.prepare(
    'INSERT INTO record_files VALUES (:flowFile, :windowFiles, :firstId, :length, :sourceId) ON CONFLICT DO NOTHING',
  );
  for (const file of new Set(records.map((record) => record.file)))
    insertFile.run({ ...file, windowFiles: JSON.stringify(file.windowFiles) });
  const insertRecord = db.prepare('INSERT INTO flow_records VALUES (?, ?, ?)');
  for (const { file, row, flowId } of records) insertRecord.run(file.flowFile, row, flowId);
  db.exec(
    'DELETE FROM record_files WHERE NOT EXISTS (SELECT 1 FROM flow_records WHERE flow_file = record_files.flow_file)',
  );
}

/** Call it when a source rewrites its own flows, whose rows then are its records of them. */
export function deleteOwnRecords(db: Database, sourceId: number, flowIds: number[]): void {
  db.prepare(
    `DELETE FROM flow_records WHERE flow_id IN ${IDS_SUBQUERY}
     AND (SELECT source_id FROM record_files WHERE flow_file = flow_records.flow_file) = :sourceId`,
  ).run({ ids: JSON.stringify(flowIds), sourceId });
}

export function saveAbsorbedFlows(db: Database, flows: { flowId: number; sourceId: number }[]): void {
  const insert = db.prepare('INSERT INTO absorbed_flows VALUES (:flowId, :sourceId)');
  for (const flow of flows) insert.run(flow);
}

export function countAbsorbedFlowsBefore(db: Database, sourceId: number, flowId: number): number {
  const count = db.prepare('SELECT count(*) FROM absorbed_flows WHERE flow_id < ? AND source_id = ?').pluck();
  return Number(count.get(flowId, sourceId));
}

/** The start of each source's first flow, by source id. A feed's is that of its oldest stored flow. */
export function readSourceStarts(db: Database): Map<number, number | null> {
  const select = db.prepare<[], [number, number | null]>(
    `SELECT id, coalesce(first_start, (SELECT min(first_start) FROM segments WHERE source_id = id))
     FROM sources LEFT JOIN source_starts ON source_id = id`,
  );
  return new Map(select.raw().all());
}

export function saveSourceStarts(db: Database, sources: { id: number; start: number | null }[]): void {
  const insert = db.prepare('INSERT INTO source_starts VALUES (?, ?)');
  for (const { id, start } of sources) insert.run(id, start);
}
