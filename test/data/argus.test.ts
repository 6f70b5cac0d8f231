import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import zlib from 'node:zlib';
import { expect, test } from 'vitest';
import { readFlowFile } from '../support/flow-rows.ts';
import { writeTempFile } from '../support/temp-files.ts';

// Argus 3.0.8's records of the sample capture: argus -X -S 3600 -r office.pcap -w - | ra -w - -- ip
const RECORDS_URL = new URL('office.argus.gz', import.meta.url);

test.each([
  [
    'totals and Unix times',
    [
      '-u',
      '-s',
      'stime',
      'dur',
      'proto',
      'saddr',
      'sport',
      'dir',
      'daddr',
      'dport',
      'pkts',
      'bytes',
      'spkts',
      'sbytes',
    ],
  ],
  [
    'each direction',
    [
      '-u',
      '-s',
      'stime',
      'proto',
      'saddr',
      'sport',
      'dir',
      'daddr',
      'dport',
      'spkts',
      'dpkts',
      'sbytes',
      'dbytes',
      'state',
    ],
  ],
])("ra's table of %s adds up to racount's summary", async (_, fields) => {
  const records = writeTempFile('office.argus', zlib.gunzipSync(fs.readFileSync(RECORDS_URL)));
  const runArgusTool = (program: string, ...args: string[]) =>
    execFileSync(program, ['-X', '-r', records, ...args], { encoding: 'utf8' });
  const [, ...summary] = runArgusTool('racount').split('sum')[1].trim().split(/\s+/).map(Number);
  const table = runArgusTool('ra', '-n', '-L0', '-c', ',', ...fields, '--', 'ip');
  const { flows } = await readFlowFile(writeTempFile('office.csv', table));
  const sumColumn = (name: string) => flows.reduce((sum, flow) => sum + flow[name], 0);
  expect(['packets', 'src_packets', 'dst_packets', 'bytes', 'src_bytes', 'dst_bytes'].map(sumColumn)).toEqual(summary);
  expect(flows).toHaveLength(
    table
      .trim()
      .split('\n')
      .filter((line) => !/StartTime|,man,/.test(line)).length,
  );
});
