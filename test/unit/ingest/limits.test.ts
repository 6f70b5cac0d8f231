import fs from 'node:fs';
import zlib from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRelayList } from '../../../main/detection/relays/read-relay-list.ts';
import { openInput, readChunks } from '../../../main/ingest/input.ts';
import { LIMITS } from '../../../main/ingest/limits.ts';
import { parseFlows, readSources } from '../../support/read-flows.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import { LOG_WRITERS } from '../../support/traffic/logs.ts';
import { createWorkbook, createZip } from '../../support/workbook.ts';

const counts = { packets: 2, bytes: 90 };
const FLOWS = [1, 2, 3].map((hostNumber) => ({
  start: 1.7e9 + hostNumber,
  duration: hostNumber,
  src: `10.0.0.${hostNumber}`,
  sport: 50_000,
  dst: '192.0.2.1',
  dport: 443,
  sent: counts,
  received: counts,
}));
const TABLE = LOG_WRITERS.Argus.formatLog(FLOWS);

test.each(['Zeek TSV', 'Zeek JSON', 'Suricata EVE'])(
  'an oversized line in %s is skipped, and the rest is read',
  async (format) => {
    const lines = LOG_WRITERS[format].formatLog(FLOWS).split('\n');
    lines.splice(-3, 0, `{"note":"${'x'.repeat(LIMITS.lineBytes * 1.5)}"}`);
    const { flows, ingestStats } = await parseFlows(lines.join('\n'));
    expect([flows.length, ingestStats.skipped]).toMatchObject([3, [{ reason: 'longer than 4 MB', count: 1 }]]);
  },
);

test('a table with too many columns is refused', async () => {
  const createRow = (formatCell: (column: number) => string) =>
    Array.from({ length: LIMITS.columns + 1 }, (_, column) => formatCell(column)).join();
  await expect(parseFlows(`${createRow((column) => `c${column}`)}\n${createRow(String)}\n`)).rejects.toThrow(
    `more than ${LIMITS.columns} columns`,
  );
});

test.each([
  ['gzip', zlib.gzipSync],
  ['zstd', zlib.zstdCompressSync],
])('%s is refused as soon as it exceeds the expansion limit', async (_, compress) => {
  const member = compress(Buffer.alloc(1 << 24, '\n'));
  const input = await openInput(writeTempFile('bomb', Buffer.concat(Array(24).fill(member))), 'bomb');
  let outputBytes = 0;
  const readAll = async () => {
    for await (const chunk of readChunks(input)) outputBytes += chunk.length;
  };
  await expect(readAll()).rejects.toThrow('500 times its size');
  expect(outputBytes).toBeLessThanOrEqual(LIMITS.freeExpansionBytes);
});

const rows = TABLE.trim()
  .split('\n')
  .map((line) => line.split(','));
const CONTAINERS: Record<string, () => Buffer | Promise<Buffer>> = {
  gzip: () => zlib.gzipSync(TABLE),
  zstd: () => zlib.zstdCompressSync(TABLE),
  zip: () => createZip({ 'a.csv': TABLE }),
  xlsx: () => createWorkbook(rows),
  ARFF: () =>
    Buffer.from(
      `@relation flows\n${rows[0].map((name) => `@attribute ${name} string\n`).join('')}@data\n${rows.slice(1).join('\n')}\n`,
    ),
};
const corruptionArbitrary = fc.tuple(
  fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 }),
  fc.nat(40),
);

function corruptBytes(original: Buffer, [changes, truncatedBytes]: [[number, number][], number]) {
  const bytes = Buffer.from(original.subarray(0, truncatedBytes > 30 ? -truncatedBytes : undefined));
  for (const [offset, byte] of changes) bytes[offset % bytes.length] = byte;
  return bytes;
}

test('a zstd frame with a corrupt magic number is reported, and the frames before it are read', async () => {
  const frames = [TABLE, TABLE].map((text) => zlib.zstdCompressSync(text));
  const file = writeTempFile('flows.csv.zst', '');
  fs.writeFileSync(file, Buffer.concat([frames[0], frames[1].with(0, 0)]));
  const [{ flows, ingestStats }] = (await readSources([file])).sources;
  expect(flows).toHaveLength(3);
  expect(ingestStats.warnings).toContainEqual(expect.stringContaining('The rest of the file is lost'));
});

test.each(Object.keys(CONTAINERS))('corrupt %s is accounted for, or refused with its file name', async (format) => {
  const file = writeTempFile('input', '');
  const original = await CONTAINERS[format]();
  fs.writeFileSync(file, original);
  expect((await readSources([file])).sources[0].flows).toHaveLength(3);
  await fc.assert(
    fc.asyncProperty(corruptionArbitrary, async (changes) => {
      fs.writeFileSync(file, corruptBytes(original, changes));
      const outcome = await readSources([file]).catch((error: Error) => error);
      if (outcome instanceof Error)
        return void expect([outcome.message, (outcome.cause as Error | undefined)?.name ?? 'Error']).toEqual([
          expect.stringContaining(file),
          'Error',
        ]);
      for (const { flows, ingestStats } of outcome.sources) expect(flows.length).toBe(ingestStats.flows);
    }),
    { numRuns: 40 },
  );
});

test.each([
  'network-status-version 3\nvalid-after 2024-05-01 09:00:00\nr relay AAAA BBBB 2024-05-01 08:00:00 192.0.2.1 9001 0\na [2001:db8::1]:443\ns Exit Fast\n',
  '{"relays_published":"2024-05-01 09:00:00","relays":[{"or_addresses":["192.0.2.1:9001"],"exit_addresses":["192.0.2.2"],"flags":["Exit"]}]}',
  'ExitNode AAAA\nPublished 2024-05-01 08:00:00\nLastStatus 2024-05-01 09:00:00\nExitAddress 192.0.2.1 2024-05-01 09:00:00\n',
])('a corrupt relay list gives relays or an error message: %#', async (list) => {
  expect(parseRelayList(list).relays.has('192.0.2.1')).toBe(true);
  await fc.assert(
    fc.property(corruptionArbitrary, (changes) => {
      let outcome;
      try {
        outcome = parseRelayList(corruptBytes(Buffer.from(list), changes).toString()).relays.size > 0;
      } catch (error) {
        outcome = ['Error', 'SyntaxError'].includes((error as Error).name);
      }
      expect(outcome).toBe(true);
    }),
    { numRuns: 300 },
  );
});
