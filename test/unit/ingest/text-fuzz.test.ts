import fs from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseNumberBytes } from '../../../main/ingest/tables/numbers.ts';
import { readTable } from '../../../main/ingest/tables/whole-table.ts';
import { TimeParser } from '../../../main/ingest/text/times.ts';
import { readFlowFile, toRows } from '../../support/flow-rows.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import { LOG_WRITERS } from '../../support/traffic/logs.ts';

test('parsing a number from bytes agrees with Number()', async () => {
  const numberTexts = fc.tuple(fc.integer(), fc.integer({ min: 1, max: 1e5 })).map(([a, b]) => String(a / b));
  await fc.assert(
    fc.property(
      numberTexts.filter((text) => !text.includes('e') && text.length < 22),
      (text) => {
        expect(parseNumberBytes(Buffer.from(text), 0, text.length, 46)).toBe(Number(text));
      },
    ),
    { numRuns: 3000 },
  );
});

test('a time that Intl formats in any zone round-trips', async () => {
  const zones = fc.constantFrom('America/Halifax', 'Asia/Kathmandu', 'Australia/Lord_Howe', 'UTC');
  await fc.assert(
    fc.property(fc.integer({ min: 1e9, max: 2e9 }), zones, (seconds, timeZone) => {
      const formatTime = (micros: number) => new Date(micros / 1000).toLocaleString('sv', { timeZone });
      expect(formatTime(new TimeParser({ timeZone }).parse(formatTime(seconds * 1e6)))).toBe(formatTime(seconds * 1e6));
    }),
  );
});

test('any quoted text round-trips through a table', async () => {
  const file = writeTempFile('t.csv', '');
  const cell = fc.string({ unit: fc.constantFrom(...'a1,;" \né語'), maxLength: 8 }).map((text) => `x${text}x`);
  await fc.assert(
    fc.asyncProperty(fc.array(cell, { minLength: 1, maxLength: 10 }), async (cells) => {
      const rows = cells.map((text, index) => `${index},2,3,"${text.replaceAll('"', '""')}"\r\n`);
      fs.writeFileSync(file, `Flow Duration,Flow IAT Max,Flow IAT Min,note\r\n${rows.join('')}`);
      expect(toRows((await readTable(file)).batch).map(({ note }) => note)).toEqual(cells);
    }),
  );
});

const CONNECTIONS = [1, 2, 3].map((hostNumber) => ({
  ...{
    start: 1.7e9 + hostNumber,
    duration: hostNumber,
    src: `10.0.0.${hostNumber}`,
    sport: 50_000,
    dst: '2001:db8::1',
    dport: 443,
  },
  ...{ sent: { packets: hostNumber, bytes: 90 }, received: { packets: hostNumber, bytes: 500 } },
}));

test.each(Object.keys(LOG_WRITERS))(
  'a corrupt %s log is accounted for, or refused with an error message',
  async (format) => {
    const file = writeTempFile('log', '');
    const log = LOG_WRITERS[format].formatLog(CONNECTIONS);
    const inserted = fc.constantFrom(...'\n\r\t\0",:{}[]\\#-. 9é', '', 'null', '1e999', '__proto__');
    const corruptionArbitrary = fc.array(fc.tuple(fc.nat(log.length), fc.nat(12), inserted), {
      minLength: 1,
      maxLength: 6,
    });
    await fc.assert(
      fc.asyncProperty(corruptionArbitrary, async (changes) => {
        fs.writeFileSync(
          file,
          changes.reduce(
            (text, [offset, deletedCount, insertion]) =>
              text.slice(0, offset) + insertion + text.slice(offset + deletedCount),
            log,
          ),
        );
        const outcome = await readFlowFile(file).catch((error: Error) => error);
        if (outcome instanceof Error) return void expect((outcome.cause as Error).name).toBe('Error');
        expect(outcome.flows.length).toBe(outcome.ingestStats.flows);
        expect(outcome.flows.flatMap(Object.values)).not.toContain(Infinity);
      }),
      { numRuns: 40 },
    );
  },
);
