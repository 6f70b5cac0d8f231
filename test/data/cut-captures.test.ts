import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { importAndReadFlows } from '../support/feeds.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { scratchDirectory } from '../support/temp-files.ts';

const CAPTURE_STRIDE = 6;
const COMPARED_COLUMNS = [
  'start',
  'duration',
  'src_ip',
  'src_port',
  'packets',
  'src_bytes',
  'dst_bytes',
  'app',
  'verdict',
];

const directory = getRealDataPath('captures/labelled');
const captures = fs
  .globSync('*/*.pcap*', { cwd: directory })
  .sort()
  .filter((_, index) => index % CAPTURE_STRIDE === 0);

async function readComparedColumns(file: string) {
  return (await importAndReadFlows(file)).map((flow) => COMPARED_COLUMNS.map((name) => flow[name]).join(' '));
}

test.each(captures)('%s gives the same flows and verdicts when it is cut in three', async (name) => {
  const file = path.join(directory, name);
  const packetCount = Number(execFileSync('capinfos', ['-Trc', file], { encoding: 'utf8' }).split('\t')[1]);
  const parts = scratchDirectory();
  execFileSync('editcap', ['-c', String(Math.ceil(packetCount / 3)), file, path.join(parts, 'part.pcapng')]);
  expect(await readComparedColumns(parts)).toEqual(await readComparedColumns(file));
});
