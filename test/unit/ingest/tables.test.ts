import zlib from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { mappingSchema } from '../../../main/ingest/tables/mapping.ts';
import { previewMapping, previewTable } from '../../../main/ingest/tables/preview.ts';
import { findColumn, readTable } from '../../../main/ingest/tables/whole-table.ts';
import { normalizeClassName } from '../../../main/shared/api/classes.ts';
import { parseJsonLines, runNightjar } from '../../support/command.ts';
import { readFlowFile, toRows } from '../../support/flow-rows.ts';
import { parseFlows } from '../../support/read-flows.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import { createWorkbook } from '../../support/workbook.ts';

const HEADER = [
  ...[
    'Flow ID',
    'Src IP',
    'Src Port',
    'Dst IP',
    'Dst Port',
    'Protocol',
    'Timestamp',
    'Flow Duration',
    'Total Fwd Packet',
  ],
  ...[
    'Total Bwd packets',
    'Total Length of Fwd Packet',
    'Total Length of Bwd Packet',
    'Flow Bytes/s',
    'Flow Packets/s',
    'Idle Mean',
    'Label',
  ],
];
const DEFAULT_CELLS = [
  'id',
  '192.168.100.200',
  '50000',
  '203.0.113.9',
  '443',
  '6',
  '24/07/2015 04:09:48 PM',
  '2500000',
  '3',
  '2',
  '1200',
  '801',
  '800.4',
  '2.125',
  '0',
  'Tor',
];
const createRow = (overrides: Record<string, string> = {}) =>
  HEADER.map((header, column) => overrides[header] ?? DEFAULT_CELLS[column]);
const formatCsv = (rows: string[][], separator = ',', lineEnding = '\n') =>
  rows.map((cells) => cells.join(separator) + lineEnding).join('');
const parseIsoMicros = (iso: string) => Date.parse(iso) * 1000;

describe('CICFlowMeter tables', () => {
  test('a row becomes a flow in the catalogue’s names and units', async () => {
    expect((await parseFlows(formatCsv([HEADER, createRow()]))).flows).toMatchObject([
      {
        start: parseIsoMicros('2015-07-24T16:09:48Z'),
        duration: 2.5e6,
        src_ip: '192.168.100.200',
        dst_port: 443,
        proto: 6,
        packets: 5,
        bytes: 2001,
        payload_rate: 800.4,
        Label: 'Tor',
      },
    ]);
  });

  test('rows with one Flow ID are both kept, infinite rates are missing, and scores are finite', () => {
    const zeroDurationRow = createRow({ 'Flow Duration': '0', 'Flow Bytes/s': 'NaN', 'Flow Packets/s': 'Infinity' });
    const file = writeTempFile('flows.csv', formatCsv([HEADER, createRow(), zeroDurationRow]));
    expect(parseJsonLines(runNightjar(['flows', file]).stdout)).toMatchObject([
      { packet_rate: 2.125 },
      { payload_rate: null, packet_rate: null },
    ]);
    const scored = parseJsonLines(runNightjar(['scan', file, '--all', '--format', 'json']).stdout);
    expect(scored.map(({ score }) => Number.isFinite(score))).toEqual([true, true]);
  });

  test('a table without addresses is scored, with a warning', () => {
    const file = writeTempFile('flows.csv', formatCsv([HEADER.slice(4), createRow().slice(4)]));
    const { stdout, stderr } = runNightjar(['scan', file, '--all', '--format', 'json']);
    expect(parseJsonLines(stdout)).toMatchObject([{ src_ip: null, dst_port: 443, verdict: 'benign' }]);
    expect(stderr).toContain('no IP addresses');
  });

  test('a repeated header and a line of NUL bytes are counted by line, and both Label columns are kept', async () => {
    const header = [...HEADER, 'Label'];
    const labelled = [...createRow(), 'Chat'];
    const { flows, ingestStats } = await parseFlows(
      formatCsv([header, ['\0'.repeat(8e6)], labelled, header, labelled.slice(3), labelled]),
    );
    expect(flows.map((flow) => [flow.Label, flow['Label.1']])).toEqual([
      ['Tor', 'Chat'],
      ['Tor', 'Chat'],
    ]);
    expect(Object.fromEntries(ingestStats.skipped.map(({ reason, examples }) => [reason, examples]))).toEqual({
      'longer than 4 MB': [2],
      'repeats the header': [4],
      "has fewer cells than the header's 17": [5],
    });
    expect(ingestStats).toMatchObject({ read: 5, used: 2 });
  });

  test('dates have the day first, whatever the machine’s zone, and the assumed zone can be changed', () => {
    const timestamps = ['03/07/2015 04:09:48 PM', '14/04/2015 05:09:28 p.m.', '7/7/2017 3:30'];
    const file = writeTempFile(
      'flows.csv',
      formatCsv([HEADER, ...timestamps.map((Timestamp) => createRow({ Timestamp }))]),
    );
    const runFlows = (TZ: string, ...flags: string[]) =>
      runNightjar(['flows', file, ...flags], { env: { ...process.env, TZ } });
    const getStartTimes = ({ stdout }: { stdout: string }) =>
      parseJsonLines(stdout).map(({ start }) => start.slice(0, 19));
    const tokyo = runFlows('Asia/Tokyo');
    expect(getStartTimes(tokyo)).toEqual(['2015-07-03T16:09:48', '2015-04-14T17:09:28', '2017-07-07T03:30:00']);
    expect(tokyo.stderr).toContain('UTC');
    expect(runFlows('America/Denver').stdout).toBe(tokyo.stdout);
    expect(getStartTimes(runFlows('Asia/Tokyo', '--time-zone', 'America/Halifax'))[0]).toBe('2015-07-03T19:09:48');
  });

  test('an unambiguous month-first date overrides the producer’s date order', async () => {
    const { flows } = await parseFlows(
      formatCsv([HEADER, createRow({ Timestamp: '3/7/2015 10:00' }), createRow({ Timestamp: '3/17/2015 10:00' })]),
    );
    expect(flows[0].start).toBe(parseIsoMicros('2015-03-07T10:00Z'));
  });

  test('an idle time that is an epoch timestamp becomes a missing value', async () => {
    const { batch, ingestStats } = await readTable(
      writeTempFile('t.csv', formatCsv([HEADER, createRow({ 'Idle Mean': '1.43776e15' }), createRow()])),
    );
    expect(batch.numbers.idle_mean).toEqual(Float64Array.of(NaN, NaN));
    expect(ingestStats.warnings.join()).toContain('Idle holds dates');
  });

  test('the Python port’s seconds are converted, and its frame sizes are not read as payload sizes', async () => {
    const header =
      'src_ip,dst_ip,flow_duration,flow_byts_s,fwd_pkts_s,tot_fwd_pkts,tot_bwd_pkts,totlen_fwd_pkts,totlen_bwd_pkts,pkt_len_min';
    const { flows } = await parseFlows(`${header}\n10.0.0.1,10.0.0.2,2.0,300,2.0,4,2,400,200,54\n`);
    expect(flows).toMatchObject([
      { duration: 2e6, flow_duration: 2e6, bytes: 600, byte_basis: 'frame', pkt_len_min: 54 },
    ]);
    expect(Object.keys(flows[0]).filter((name) => /^(len_min|fwd_payload|payload_rate)$/.test(name))).toEqual([]);
  });

  test('only the required columns and the identity columns are read', async () => {
    const { flows } = await parseFlows(formatCsv([HEADER, createRow()]), { requiredColumns: new Set(['packet_rate']) });
    expect(flows[0]).toMatchObject({ packet_rate: 2.125, bytes: 2001 });
    expect(flows[0]).not.toHaveProperty('Label');
  });

  test('a large table read on a worker thread has every row in order, and the same errors', async () => {
    const rows = Array.from({ length: 150_000 }, (_, index) =>
      createRow({ 'Flow Duration': String(index), 'Flow ID': 'x'.repeat(20) }),
    );
    const file = writeTempFile('large.csv', formatCsv([HEADER, ...rows], ',', '\r\n'));
    const { flows } = await readFlowFile(file, { requiredColumns: new Set() });
    expect([flows.length, flows.every(({ duration }, index) => duration === index)]).toEqual([150_000, true]);
    await expect(readFlowFile(file, { timeZone: 'Mars' })).rejects.toThrow('large.csv: "Mars" is not a time zone');
  }, 60_000);
});

describe('variants of a saved table', () => {
  const rows = [HEADER, createRow(), createRow({ 'Src Port': '50001', 'Flow Bytes/s': '1234.5' })];
  const withCommas = rows.map((cells) => cells.map((cell) => cell.replace(/^(\d+)\.(\d+)$/, '$1,$2')));
  const reversed = rows.map((cells) => cells.toReversed());

  test.each<[string, () => string | Uint8Array | Promise<Uint8Array>]>([
    ['semicolons', () => formatCsv(rows, ';')],
    ['semicolons and decimal commas', () => formatCsv(withCommas, ';')],
    ['tabs and old Mac line ends', () => formatCsv(rows, '\t', '\r')],
    ['a byte order mark and quotes', () => `\ufeff${formatCsv(rows.map((cells) => cells.map((cell) => `"${cell}"`)))}`],
    [
      'title rows, blank rows and totals',
      () => `Flows of July\n\n${formatCsv(rows, ',', '\r\n\r\n')},,,\nTotal${',1'.repeat(15)}\n`,
    ],
    ['another column order', () => formatCsv(reversed)],
    ['two files of different column order, joined', () => formatCsv([rows[0], rows[1], reversed[0], reversed[2]])],
    ['a separator after each row', () => formatCsv(rows, ',', ',\n')],
    ['gzip', () => zlib.gzipSync(formatCsv(rows))],
    [
      'zstd in two frames',
      () =>
        Buffer.concat(
          [formatCsv(rows.slice(0, 2)), formatCsv(rows.slice(2))].map((part) => zlib.zstdCompressSync(part)),
        ),
    ],
    ['a workbook with a title', () => createWorkbook([['Flows of July'], [], ...rows])],
  ])('%s gives the same flows', async (_, createContent) => {
    expect((await parseFlows(await createContent())).flows).toEqual((await parseFlows(formatCsv(rows))).flows);
  });

  test.each(['csv', 'json', 'parquet'])('flows that Nightjar wrote as %s are read back', async (format) => {
    const file = writeTempFile('flows.csv', formatCsv(rows));
    const outputFile = writeTempFile('out', '');
    runNightjar(['flows', file, '--format', format, '--out', outputFile]);
    const { Label, ...first } = (await readFlowFile(file)).flows[0];
    expect([Label, (await readFlowFile(outputFile)).flows[0]]).toMatchObject(['Tor', first]);
  });

  test('an ambiguous date or number is refused until an option resolves it', async () => {
    const argus =
      'StartTime;Proto;SrcAddr;Sport;DstAddr;Dport;Dur\n03/07/2015 10:00:00;tcp;10.0.0.1;1;10.0.0.2;2;1,250\n';
    await expect(parseFlows(argus)).rejects.toThrow(/"1,250" in Dur .*decimals or thousands/);
    await expect(parseFlows(argus, { decimal: 'comma' })).rejects.toThrow(/on line 2 .*day or the month first/);
    const { flows } = await parseFlows(argus, { decimal: 'comma', dateOrder: 'month-first' });
    expect(flows).toMatchObject([{ start: parseIsoMicros('2015-03-07T10:00Z'), duration: 1.25e6 }]);
  });

  test('an unmatched quote does not affect other rows', async () => {
    const { flows } = await parseFlows(
      formatCsv([HEADER, createRow({ Label: '"Tor' }), createRow(), createRow({ Label: '"two\nlines"' })]),
    );
    expect(flows.map(({ Label }) => Label)).toEqual(['"Tor', 'Tor', 'two\nlines']);
  });

  test('a truncated gzip file keeps its earlier rows, with a warning', async () => {
    const compressed = zlib.gzipSync(
      formatCsv([HEADER, ...Array.from({ length: 3000 }, (_, index) => createRow({ 'Src Port': String(index) }))]),
    );
    const { flows, ingestStats } = await parseFlows(compressed.subarray(0, -100));
    expect(flows.length).toBeGreaterThan(2500);
    expect(ingestStats.warnings.join()).toContain('cut short');
  });

  test.each([
    ['', 'the file is empty'],
    ['\x7fELF\x02\x01\x01\0', 'not a capture, flow log or table'],
    [formatCsv([HEADER]), 'holds no rows'],
    ['from,to,size\n10.0.0.1,10.0.0.2,5\n', 'its columns are not those of a format'],
  ])('a file without flows is refused with the reason (%#)', async (content, expectedMessage) => {
    await expect(parseFlows(content)).rejects.toThrow(expectedMessage);
  });
});

describe('a labelled table of any origin', () => {
  const file = () =>
    writeTempFile('t.csv', ',size,colour,score,Label,Label\n0,1.5,red,7,01,a\n1,2\n\n2,,None,8,02,b\n');

  test('keeps every row, and a malformed row has only missing values', async () => {
    const { batch, columns, rejectedRows } = await readTable(file(), { textColumns: ['label'] });
    expect(columns.map(({ key }) => key)).toEqual(['column 1', 'size', 'colour', 'score (source)', 'Label', 'Label.1']);
    expect(toRows(batch).map(({ size, colour, Label }) => [size, colour, Label])).toEqual([
      [1.5, 'red', '01'],
      [null, null, null],
      [null, 'None', '02'],
    ]);
    expect(rejectedRows).toMatchObject([{ row: 1, line: 3 }]);
  });

  test('columns are found regardless of case and spacing', async () => {
    const { columns } = await readTable(file());
    expect([' LABEL', 'label.1', 'Score'].map((typedName) => findColumn(columns, typedName).key)).toEqual([
      'Label',
      'Label.1',
      'score (source)',
    ]);
    expect(() => findColumn(columns, 'class')).toThrow('size, colour');
  });

  test('a column that only begins with numbers is text', async () => {
    const { batch } = await readTable(writeTempFile('t.csv', `n,kind\n${'1,0\n'.repeat(400)}${'2,web\n'.repeat(400)}`));
    expect(batch.texts.kind?.values).toEqual(['0', 'web']);
  });

  test('ARFF’s nominal attributes are text, and its question mark is missing', async () => {
    const arff =
      "% notes\n@relation r\n@attribute 'mean size' numeric\n@attribute class {0,'a, b'}\n@data\n1,0\n% more\n?,'a, b'\n2,?\n";
    const { batch } = await readTable(writeTempFile('t', arff));
    expect(toRows(batch).map((cells) => [cells['mean size'], cells.class])).toEqual([
      [1, '0'],
      [null, 'a, b'],
      [2, null],
    ]);
  });

  test('variants of a class name share a key, and different classes do not', () => {
    expect(new Set(['AUDIO-STREAMING', 'Audio-Streaming', 'audio streaming '].map(normalizeClassName))).toEqual(
      new Set(['audio-streaming']),
    );
    expect(new Set(['1', '-1', 'A-', 'A+', 'A'].map(normalizeClassName)).size).toBe(5);
  });
});

describe('a mapping', () => {
  const firewall =
    'When,Source address,Destination address,Elapsed,Sent kB,Rule\n2024-03-31 12:00,10.0.0.1,2001:DB8::0:1,1500,2.5,allow\n';
  const columns = [
    { header: 'when', field: 'start' },
    { header: 'Source address', field: 'src_ip' },
    { header: 'Destination address', field: 'dst_ip' },
    { header: 'Elapsed', field: 'duration', unit: 'ms' },
    { header: 'Sent kB', field: 'bytes', unit: 'kB' },
  ];
  const mapping = mappingSchema.parse({ name: 'Firewall', columns, timeZone: 'Europe/Paris' });
  const flow = { start: parseIsoMicros('2024-03-31T10:00Z'), dst_ip: '2001:db8::1', duration: 1.5e6, bytes: 2500 };

  test('the preview suggests columns, and shows the mapped flows', async () => {
    const file = writeTempFile('fw.csv', firewall);
    const { format, suggestedColumns } = await previewTable(file);
    expect([format, suggestedColumns.map(({ field }) => field)]).toEqual([null, ['src_ip', 'dst_ip', 'duration']]);
    expect((await previewMapping(file, mapping)).flows).toMatchObject([flow]);
  });

  test('reads the tables that have its columns, and keeps unmapped columns', async () => {
    expect((await parseFlows(firewall, { mappings: [mapping] })).flows).toMatchObject([{ ...flow, Rule: 'allow' }]);
  });

  test('must give the unit of a duration', () => {
    const unitless = writeTempFile(
      'm.json',
      JSON.stringify({ name: 'x', columns: [{ header: 'Elapsed', field: 'duration' }] }),
    );
    expect(runNightjar(['flows', writeTempFile('fw.csv', firewall), '--mapping', unitless])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('units'),
    });
  });
});
