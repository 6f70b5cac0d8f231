import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { createFlowRowWriter } from '../../../../main/ingest/flow-row-writer.ts';
import { readParquet } from '../../../../main/ingest/parquet/read-batches.ts';
import { createEmptyBatch, createTextColumn } from '../../../../main/shared/flows/batch.ts';
import { formatCsvLine } from '../../../../main/shared/format/csv.ts';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { toRows } from '../../../support/flow-rows.ts';
import { writeTempFile } from '../../../support/temp-files.ts';
import { createTcpConnection, encodePcap, START_US } from '../../../support/traffic/packets.ts';

/** The example in the Community ID specification. */
const CAPTURE = encodePcap(
  createTcpConnection(['128.232.110.120', 34_855], ['66.35.250.204', 80], [10, { reply: 20 }], { start: START_US + 7 }),
);
const EXPECTED_FLOW = {
  src_ip: '128.232.110.120',
  dst_port: 80,
  proto: 6,
  packets: 8,
  bytes: 30,
  community_id: '1:LQU9qZlK+B5F3KDmev6m5PMibrg=',
};

test('without --format, the extension of --out selects the format', () => {
  const outputPath = writeTempFile('flows.csv', '');
  runNightjar(['flows', writeTempFile('a.pcap', CAPTURE), '--out', outputPath]);
  expect(fs.readFileSync(outputPath, 'utf8')).toMatch(/^start,src_ip,/);
});

test('writes flows to stdout and ingest statistics to stderr', () => {
  const { stdout, stderr } = runNightjar(['flows', writeTempFile('a.pcap', CAPTURE), '--format', 'json']);
  expect(parseJsonLines(stdout)).toMatchObject([
    { ...EXPECTED_FLOW, start: '2024-05-01T12:00:00.000007Z', duration: 0.007, ja3: null },
  ]);
  expect(stderr).toContain('8 packets read, 8 used, 1 flow');
});

test('merges several inputs into one Parquet file', async () => {
  const file = writeTempFile('a.pcap', CAPTURE);
  runNightjar(['flows', file, writeTempFile('b.pcap', CAPTURE), '--format', 'parquet', '--out', `${file}.parquet`]);
  expect((await Array.fromAsync(readParquet(`${file}.parquet`))).flatMap(toRows)).toMatchObject([
    EXPECTED_FLOW,
    EXPECTED_FLOW,
  ]);
});

test('a failure leaves the output file unchanged', () => {
  const outputPath = writeTempFile('flows.csv', 'before');
  const { status } = runNightjar([
    'flows',
    writeTempFile('a.pcap', CAPTURE),
    `${outputPath}.missing`,
    '--format',
    'csv',
    '--out',
    outputPath,
  ]);
  expect([status, fs.readFileSync(outputPath, 'utf8'), fs.readdirSync(path.dirname(outputPath))]).toEqual([
    1,
    'before',
    ['flows.csv'],
  ]);
});

test('escapes spreadsheet formulas in CSV text', () => {
  expect(formatCsvLine(['=1+1', ' @SUM(A1)', '-5', -5, 'a,"b"', 'a;=b', null, NaN])).toBe(
    `'=1+1,' @SUM(A1),-5,-5,"a,""b""","a;=b",,\n`,
  );
});

test('scored rows list their reasons as text, with terminal control characters escaped', () => {
  const batch = createEmptyBatch(2);
  batch.texts.server_name = createTextColumn(['other', '=a\u009b2J']);
  batch.texts.reasons = createTextColumn(['[]', JSON.stringify([{ text: 'One.' }, { text: 'Two.' }])]);
  const formatRow = (format: 'json' | 'csv') =>
    [...createFlowRowWriter(format, { isScored: true })(batch, [1])].join('');
  expect(parseJsonLines(formatRow('json'))).toMatchObject([
    { start: null, community_id: null, reasons: ['One.', 'Two.'], server_name: '=a\u009b2J' },
  ]);
  expect(formatRow('csv')).toMatch(/^start,src_ip,.*\n,+One\. \| Two\.,+'=a\\u\{9b\}2J\n$/);
  expect(formatRow('json')).not.toContain('\u009b');
});
