import { requireStoredField } from '../../shared/query/fields.ts';

/** A flow's id in its flow file, under a name that no column of a user's table has. */
export const FLOW_ID = 'nightjar_id';

/** The columns that a score file copies from its flow file, so that most queries read only score files. */
export const REPEATED_COLUMNS: string[] = [
  ...['start', 'duration', 'src_ip', 'src_port', 'dst_ip', 'dst_port', 'proto', 'packets', 'bytes'],
  ...['src_bytes', 'dst_bytes', 'sensor', 'app', 'server_name', 'ja4'],
];

export const SCORED_COLUMNS: string[] = [
  ...['verdict', 'score', 'severity', 'service', 'category', 'reasons', 'host', 'peer', 'peer_port'],
  ...['source', 'file'],
];

export function isInScoreFile(field: string): boolean {
  return field === 'id' || REPEATED_COLUMNS.includes(field) || SCORED_COLUMNS.includes(field);
}

export function getSqlType(field: string): string {
  if (requireStoredField(field).type !== 'number') return 'VARCHAR';
  return isInScoreFile(field) && field !== 'score' ? 'BIGINT' : 'DOUBLE';
}
