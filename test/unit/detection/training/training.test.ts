import { describe, expect, test } from 'vitest';
import { mapClassesToVerdicts } from '../../../../main/detection/training/class-mappings.ts';
import { augmentTraffic } from '../../../../main/detection/training/context/augment-traffic.ts';
import { generateHostTimeSlots } from '../../../../main/detection/training/context/host-time-slots.ts';
import { poolProbabilities } from '../../../../main/detection/training/context/pooling.ts';
import { extractTraffic } from '../../../../main/detection/training/context/traffic.ts';
import { predictBatch, scoreStagePredictions } from '../../../../main/detection/training/predict.ts';
import { readLabelledTables } from '../../../../main/detection/training/read-labelled.ts';
import { createGroupCvFolds } from '../../../../main/detection/training/splits.ts';
import { trainModel } from '../../../../main/detection/training/train.ts';
import { buildTrainingSet, type TrainingSetOptions } from '../../../../main/detection/training/training-set.ts';
import { Random } from '../../../../main/ml/random.ts';
import { createLabelledCicRows, type Row, writeTempCsv } from '../../../support/traffic/cic-rows.ts';

const readTable = (rows: Row[]) => readLabelledTables([writeTempCsv(rows)], {});
const omitColumns = (rows: Row[], ...names: string[]) =>
  rows.map((row) => Object.fromEntries(Object.entries(row).filter(([name]) => !names.includes(name))));
const buildTestTrainingSet = async (rows: Row[], options: Partial<TrainingSetOptions> = {}) =>
  buildTrainingSet(await readTable(rows), { target: 'Category', ...options });
const FAST_TRAINING_CONFIG = { kind: 'forest', seed: 1, settings: { trees: 15 }, target: 'Category' } as const;

describe('the leakage check', () => {
  test('retains only traffic features, and gives a reason for each excluded column', async () => {
    const rows = createLabelledCicRows(6, 1).map((row, index) => ({
      ...row,
      counter: index + 1,
      sttl: index % 7,
      seen: 1_700_000_000 + ((index * 37) % 100),
      peer_box: `172.16.0.${index % 9}`,
      coded: Number(row.Category === 'VOIP'),
      jitter: (index * 31) % 17,
    }));
    const { inputs, excludedFeatures } = await buildTestTrainingSet(rows);
    const reasons = Object.fromEntries(
      excludedFeatures.flatMap(({ reason, columns }) => columns.map((name) => [name, reason])),
    );
    expect(inputs.map(({ key }) => key).join()).toBe(
      'dst_port,proto,flow_duration,fwd_packets,bwd_packets,fwd_payload,bwd_payload,jitter',
    );
    const expected = {
      'Flow ID': 'identifies',
      'Src Port': 'source port',
      'Idle Mean': 'date',
      Label: 'another label',
      Capture: 'groups',
      counter: 'order',
      sttl: 'machine',
      seen: 'clock',
      peer_box: 'address',
      coded: 'mirrors',
    };
    for (const [name, word] of Object.entries(expected)) expect(reasons[name], name).toContain(word);
  });

  test('obeys --keep and --drop, but never includes the group column', async () => {
    const { inputs } = await buildTestTrainingSet(createLabelledCicRows(6, 1), {
      keep: ['src port', 'Capture'],
      drop: ['Dst Port'],
    });
    expect(inputs.map(({ key }) => key).filter((key) => /port|Capture/.test(key))).toEqual(['src_port']);
  });
});

test('spellings of a class are merged under the most frequent one, and unlabelled rows remain as context', async () => {
  const varySpelling = (row: Row, index: number) => ({
    ...row,
    Category: { 41: 'FILE_TRANSFER', 42: 'file transfer ', 43: '' }[index] ?? row.Category,
  });
  const { examples } = (await buildTestTrainingSet(createLabelledCicRows(4, 1).map(varySpelling))).target;
  expect(examples.classes).toEqual(['File-Transfer', 'VOIP']);
  expect([examples.y.length, examples.traffic?.src.length]).toEqual([159, 160]);
});

test.each([
  [[], 'values of Capture'],
  [['Capture'], 'hosts and 60-minute blocks'],
  [['Capture', 'Timestamp'], 'connections'],
  [['Capture', 'Src IP', 'Dst IP'], 'distinct rows'],
])('without %j, validation holds out %s', async (omittedColumns, expectedGrouping) => {
  expect((await buildTestTrainingSet(omitColumns(createLabelledCicRows(12, 1), ...omittedColumns))).groupedBy).toBe(
    expectedGrouping,
  );
});

test('a duplicate of a test row is never trained on, even from another capture', async () => {
  const rows = createLabelledCicRows(10, 1);
  const { examples } = (await buildTestTrainingSet([...rows, { ...rows[0], Capture: 'capture-1' }])).target;
  const foldAssignments = createGroupCvFolds(examples, examples.groups, 10, 1).map(({ train, test }) =>
    [0, rows.length].map((row) => (test.includes(row) ? 'test' : train.includes(row) ? 'train' : 'out')).join(),
  );
  expect(new Set(foldAssignments)).toEqual(new Set(['train,train', 'test,out', 'out,test']));
});

describe('host context', () => {
  async function computeContextFeatures(rows: Row[], isGateway?: (address: string) => boolean) {
    const timeSlots = [...generateHostTimeSlots(extractTraffic((await readTable(rows)).batch, undefined, isGateway))];
    const formatFeatures = (values: Float32Array) => Array.from(values, (value) => value.toPrecision(5)).join();
    return Object.fromEntries(
      timeSlots.flatMap((timeSlot) =>
        timeSlot.rows.map((row) => [rows[row]['Flow ID'], formatFeatures(timeSlot.computeFeatures())]),
      ),
    );
  }

  test('separates identical lookups on held-out captures, which flow features alone cannot', async () => {
    const table = await readTable(createLabelledCicRows(10, 1));
    const contextModel = await trainModel(table, FAST_TRAINING_CONFIG);
    const flowOnlyModel = await trainModel(table, { ...FAST_TRAINING_CONFIG, context: false });
    expect(contextModel.card.stages[0].groupCvScores?.accuracy).toBeGreaterThan(0.98);
    expect(contextModel.card.stages[0].randomSplitScores?.accuracy).toBeLessThan(0.7);
    expect(flowOnlyModel.card.stages[0].groupCvScores?.accuracy).toBeLessThan(0.7);
  });

  test('is independent of labels, groups, row order, the date and address values', async () => {
    const rows = createLabelledCicRows(3, 1);
    const transformedRows = new Random(1).shuffle(omitColumns(rows, 'Label', 'Category', 'Capture')).map((row) => ({
      ...row,
      'Src IP': String(row['Src IP']).replace('10.1', '203.0'),
      Timestamp: new Date(Date.parse(String(row.Timestamp)) + 123_456_000).toISOString(),
    }));
    expect(Object.keys(await computeContextFeatures(rows))).toHaveLength(120);
    expect(await computeContextFeatures(transformedRows)).toEqual(await computeContextFeatures(rows));
  });

  test('includes a flow between two local hosts in the context of both', async () => {
    const rows = createLabelledCicRows(3, 1);
    const call = { ...rows[40], 'Flow ID': 'call', 'Src IP': '10.1.0.1', 'Dst IP': '10.1.0.2' };
    const before = await computeContextFeatures(rows);
    const after = await computeContextFeatures([...rows, call]);
    expect(after['flow-41']).not.toEqual(before['flow-41']);
    expect(after['flow-81']).toEqual(before['flow-81']);
  });

  test("augmentation separates captures' addresses and rescales transfer volumes, but not packet sizes", async () => {
    const rows = createLabelledCicRows(2, 1).map((row) => ({ ...row, 'Src IP': '10.1.0.1' }));
    const { batch } = await readTable(rows);
    const original = extractTraffic(batch);
    const augmented = extractTraffic(batch);
    augmentTraffic(
      augmented,
      Int32Array.from(rows.keys(), (row) => row / 40),
      new Random(1),
    );
    const call = 0;
    const download = 40;
    const getPacketSize = ({ dstBytes, dstPackets }) => dstBytes[download] / dstPackets[download];
    expect(new Set(augmented.src).size).toBe(2);
    expect(augmented.dstBytes[call]).toBe(original.dstBytes[call]);
    expect(augmented.dstBytes[download]).not.toBe(original.dstBytes[download]);
    expect(getPacketSize(augmented)).toBeCloseTo(getPacketSize(original));
  });

  test('is not computed for a gateway', async () => {
    expect(
      Object.keys(await computeContextFeatures(createLabelledCicRows(3, 1), (address) => address === '10.1.0.2')),
    ).toHaveLength(80);
  });

  test('falls back to the flow classifier, and reports it, on a table without timestamps', async () => {
    const model = await trainModel(await readTable(createLabelledCicRows(10, 1)), {
      ...FAST_TRAINING_CONFIG,
      validate: false,
    });
    const table = await readTable(
      omitColumns(createLabelledCicRows(4, 2), 'Timestamp').filter((row) => row['Dst Port'] === 443),
    );
    const { probabilities, lacksContext } = await predictBatch(model, table.batch);
    expect(lacksContext).toBe(true);
    expect(scoreStagePredictions(table, 'Category', model.stages[0], probabilities[0]).accuracy).toBe(1);
  });

  test('changes an uncertain prediction, but not a confident one', async () => {
    const traffic = extractTraffic((await readTable(createLabelledCicRows(1, 1))).batch);
    const flowProbabilities = Float32Array.from([0.4, 0.6, 0.01, 0.99, ...Array(38).fill([0.9, 0.1]).flat()]);
    const [uncertain, , confident] = poolProbabilities(flowProbabilities, traffic, {
      by: 'host',
      strength: 0.9,
      classPriors: Float32Array.of(0.5, 0.5),
    });
    expect(uncertain).toBeGreaterThan(0.8);
    expect(confident).toBeLessThan(0.5);
  });
});

test.each([
  ['Non-Tor,NonVPN,Tor,VPN', 'benign,benign,tor,vpn'],
  ['Normal,DoS,Exploits,Generic', 'benign,attack,attack,attack'],
  ['BENIGN,PortScan,FTP-Patator,Infiltration', 'benign,attack,attack,attack'],
  ['CHAT,VPN-CHAT,VPN-FT', 'benign chat,vpn chat,vpn file-transfer'],
  ['AUDIO,MAIL,P2P', 'audio-streaming,email,p2p'],
  ['0,1', 'benign,attack'],
])('the classes %s map to %s', (classes, expected) => {
  const actual = mapClassesToVerdicts(classes.split(',')).map(({ verdict = '', category = '' }) =>
    `${verdict} ${category}`.trim(),
  );
  expect(actual.join()).toBe(expected);
});
