import {
  computeFlowRecordFeatures,
  type DirectionTotals,
  findFlowRecordCandidates,
  FLOW_RECORD,
} from '../../../main/detection/builtin/flow-record-features.ts';
import { findColumn, readTable } from '../../../main/ingest/tables/whole-table.ts';
import { type FlowBatch, getText } from '../../../main/shared/flows/batch.ts';
import { getRealDataPath } from '../../support/real-data.ts';
import { createRng } from '../rng.ts';
import { reduceToFlowRecords } from '../score-file.ts';
import {
  createExampleFactory,
  type ModelDefinition,
  SYNTHETIC_ORIGIN,
  type TrainingExample,
} from './model-definition.ts';

/**
 * Features of 20 s and 30 s spans of each flow, as exporters split them. TCP spans are repeated with options counted as
 * payload.
 */
function computeSpanFeatures(flows: FlowBatch) {
  const windows = flows.windows?.['10s'] as FlowBatch;
  const getValue = (name: string, row: number) => windows.numbers[name]?.[row] ?? NaN;
  const featureRows: (number[] | null)[] = [];
  for (let firstWindow = 0; firstWindow < windows.length; firstWindow++) {
    for (const lastWindow of [firstWindow + 1, firstWindow + 2]) {
      if (getValue('flow_row', lastWindow) !== getValue('flow_row', firstWindow)) break;
      const sumColumn = (name: string) =>
        windows.numbers[name]
          ?.subarray(firstWindow, lastWindow + 1)
          .values()
          .reduce((a, b) => a + b) ?? NaN;
      const proto = flows.numbers.proto?.[getValue('flow_row', firstWindow)] ?? NaN;
      const seconds =
        (getValue('start', lastWindow) + getValue('flow_duration', lastWindow) - getValue('start', firstWindow)) / 1e6;
      for (const optionBytes of proto === 6 ? [0, 12] : [0]) {
        const getDirectionTotals = (name: string): DirectionTotals => [
          sumColumn(`${name}_packets`),
          sumColumn(`${name}_payload`) + optionBytes * sumColumn(`${name}_packets`),
        ];
        featureRows.push(
          computeFlowRecordFeatures(proto, seconds, getDirectionTotals('fwd'), getDirectionTotals('bwd')),
        );
      }
    }
  }
  return featureRows.filter((features) => features !== null);
}

async function loadBenignExamples(
  file: string,
  benignLabel: string,
  origin: string,
  groupColumn?: string,
): Promise<TrainingExample[]> {
  const { batch, columns } = await readTable(getRealDataPath(file));
  const getCell = (column: string, row: number) => getText(batch.texts[findColumn(columns, column).key], row);
  const { rows, features } = findFlowRecordCandidates(batch);
  return rows.flatMap((row, index) => {
    const group = groupColumn ? String(getCell(groupColumn, row)) : file;
    return getCell('Label', row) === benignLabel ? [{ features: features[index], label: 'benign', group, origin }] : [];
  });
}

/**
 * A synthetic QUIC download, the most common long UDP flow. An acknowledgement is 25 to 60 bytes (RFC 9000, sections
 * 17.3 and 19.3).
 */
function drawQuicExample(exampleIndex: number): TrainingExample {
  const { drawInteger, drawLogUniform } = createRng(`quic ${exampleIndex}`);
  const packets = drawLogUniform(300, 60_000);
  const seconds = drawLogUniform(12, 200);
  const drawDirectionTotals = (count: number, mean: number): DirectionTotals => [
    count,
    count * mean + drawInteger(0, count),
  ];
  const features = computeFlowRecordFeatures(
    17,
    seconds,
    drawDirectionTotals(Math.ceil(packets / drawLogUniform(2, 12)), drawInteger(25, 60)),
    drawDirectionTotals(packets, drawInteger(1000, 1420)),
  );
  return {
    features: features as number[],
    label: 'benign',
    group: `drawn ${exampleIndex % 20}`,
    origin: SYNTHETIC_ORIGIN,
  };
}

export const flowRecord: ModelDefinition = {
  modelSpec: FLOW_RECORD,
  purpose: 'Tells a VPN from other long flows by duration, and packets and bytes each way.',
  data:
    'The lab’s OpenVPN, WireGuard and IPsec, against all its other flows and the ordinary rows of ISCXVPN2016 (Draper-Gil, ' +
    'Habibi Lashkari, Mamun and Ghorbani, ICISSP 2016) and CSE-CIC-IDS2018 (Sharafaldin, Habibi Lashkari and Ghorbani, ICISSP 2018). ' +
    'The “VPN” rows of ISCXVPN2016 were recorded inside the tunnel, and are left out. The variations are stretches of 20 and 30 s, and drawn QUIC downloads.',
  limits: [
    'Alone it has too many false positives. Detection flags a flow only if its host opens almost no other flows meanwhile, so a split tunnel stays a hint.',
    'It needs 10 s and 20 packets each way, and counts for each direction.',
    'A call inside a VPN looks much like a call outside one.',
    'Tor, I2P and proxies count as `benign` here: these statistics cannot tell them.',
  ],
  settings: { rounds: 60, rate: 0.15, maxDepth: 5, featureShare: 0.7 },
  threshold: { probability: 0.65, fallbackClass: 'benign' },
  extractExamples(recording, flows) {
    const createExample = createExampleFactory(recording, recording.verdict === 'vpn' ? 'vpn' : 'benign');
    return [
      ...findFlowRecordCandidates(reduceToFlowRecords(flows)).features.map((features) => createExample(features)),
      ...computeSpanFeatures(flows).map((features) => createExample(features, SYNTHETIC_ORIGIN)),
    ];
  },
  loadExtraExamples: async () => [
    ...Array.from({ length: 500 }, (_, exampleIndex) => drawQuicExample(exampleIndex)),
    ...(await loadBenignExamples('flows/darknet.csv.gz', 'NonVPN', 'ISCXVPN2016', 'Capture')),
    ...(await loadBenignExamples('dialects/cse-cic-ids2018.csv', 'Benign', 'CSE-CIC-IDS2018')),
  ],
};
