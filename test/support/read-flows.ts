import type { ReadOptions } from '../../main/ingest/reader.ts';
import { expandSources } from '../../main/ingest/sources.ts';
import { readFlowFile } from './flow-rows.ts';
import { writeTempFile } from './temp-files.ts';

/** Reads `content` from a file without an extension, so the format must be detected from the content. */
export function parseFlows(content: string | Uint8Array, options: ReadOptions = {}) {
  return readFlowFile(writeTempFile('input', content), options);
}

export async function readSources(paths: string[]) {
  const sources: ({ name: string } & Awaited<ReturnType<typeof readFlowFile>>)[] = [];
  const ignored: string[] = [];
  for await (const source of expandSources(paths, { onIgnored: (name) => ignored.push(name) })) {
    sources.push({ name: source.name, ...(await readFlowFile(source)) });
  }
  return { sources, ignored };
}
