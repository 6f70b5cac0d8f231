import type { FlowBatch, TextColumn } from '../../shared/flows/batch.ts';
import { mapTexts } from '../column-operations.ts';
import { orientRecords } from './direction.ts';

const NEEDS_NORMALIZING = /[A-Z:\s]|\.$/;
const HOST_AND_PORT = /^\[([^\]]+)\](?::\d*)?$|^([^:]+):\d*$/;

/** Returns `name` in lower case, without a port, IPv6 brackets or a trailing dot. Null if nothing remains. */
function normalizeServerName(name: string): string | null {
  if (!NEEDS_NORMALIZING.test(name)) return name;
  const lowerCase = name.trim().toLowerCase();
  const match = HOST_AND_PORT.exec(lowerCase);
  const host = match?.[1] ?? match?.[2] ?? lowerCase;
  return (host.endsWith('.') ? host.slice(0, -1) : host) || null;
}

/** Returns `column` itself if all of its values are already normalized. */
function normalizeServerNames(column: TextColumn): TextColumn {
  return column.values.some((name) => NEEDS_NORMALIZING.test(name)) ? mapTexts(column, normalizeServerName) : column;
}

/** Gives names and direction one form, whichever reader produced `batch`. Idempotent; `batch` is not modified. */
export function normalizeBatch(batch: FlowBatch): FlowBatch {
  const names = batch.texts.server_name && normalizeServerNames(batch.texts.server_name);
  const isUnchanged = names === batch.texts.server_name;
  return orientRecords(isUnchanged ? batch : { ...batch, texts: { ...batch.texts, server_name: names } });
}
