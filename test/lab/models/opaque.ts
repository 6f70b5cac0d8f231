import { findNestedTlsCandidates, NESTED_TLS } from '../../../main/detection/builtin/nested-tls-features.ts';
import {
  computeOpaqueFeatures,
  findOpaqueCandidates,
  OPAQUE,
} from '../../../main/detection/builtin/opaque-features.ts';
import { FULL_SEGMENT_BYTES } from '../../../main/detection/evidence/flights.ts';
import { createRng, type Rng } from '../rng.ts';
import {
  createExampleFactory,
  type ModelDefinition,
  SYNTHETIC_ORIGIN,
  type TrainingExample,
} from './model-definition.ts';
import * as synthetic from './synthetic-flows.ts';

const LABELS: Partial<Record<string, string>> = {
  obfs4: 'obfs4',
  'i2p-ntcp2': 'i2p',
  'i2p-ssu2': 'i2p',
  shadowsocks: 'shadowsocks',
};
const I2P_VARIANT_COUNT = 6;
const FIRST_FLIGHT_INDEX = OPAQUE.features.indexOf('flight_1');
const SYNTHETIC_PROTOCOLS = [
  { seedKey: 'obfs4', label: 'obfs4', draw: synthetic.drawObfs4, count: 8000 },
  { seedKey: 'shadowsocks', label: 'shadowsocks', draw: synthetic.drawShadowsocks, count: 8000 },
  { seedKey: 'invented', label: 'benign', draw: synthetic.drawRandomProtocol, count: 24_000 },
  { seedKey: 'requests', label: 'benign', draw: synthetic.drawRequestProtocol, count: 4000 },
  { seedKey: 'bittorrent', label: 'benign', draw: synthetic.drawBitTorrent, count: 4000 },
];

/** Simulates the variation between I2P routers that the specifications allow. */
function varyI2p(rng: Rng, features: number[]) {
  const flights = features
    .slice(FIRST_FLIGHT_INDEX, FIRST_FLIGHT_INDEX + 8)
    .map((bytes) => Math.round((bytes * rng.drawLogUniform(850, 1200)) / 1000));
  // A router that holds a token skips SSU2's first round trip, and one with more addresses has a longer RouterInfo.
  if (features[0] === 1 && flights[4] > 600 && rng.drawBoolean(0.5))
    flights.push(...flights.splice(0, 2).map(() => rng.drawLogUniform(50, 3000)));
  const routerInfoIndex = flights.findIndex((bytes) => bytes > 550);
  if (routerInfoIndex > 0) flights[routerInfoIndex] += rng.drawInteger(0, 700);
  return features.toSpliced(
    FIRST_FLIGHT_INDEX,
    flights.length + 2,
    ...flights,
    flights[0],
    Math.min(flights[2], FULL_SEGMENT_BYTES),
  );
}

function drawSyntheticExample(
  { seedKey, label, draw }: (typeof SYNTHETIC_PROTOCOLS)[number],
  exampleIndex: number,
): TrainingExample {
  const rng = createRng(`${seedKey} ${exampleIndex}`);
  const isUdp = draw === synthetic.drawRandomProtocol && rng.drawBoolean(0.3);
  const sizes = synthetic.segmentWrites(
    draw(rng),
    isUdp ? rng.drawInteger(1100, 1400) : synthetic.drawSegmentSize(rng),
  );
  // Some captures contain only a flow's first packets.
  const capturedSizes = sizes.slice(0, rng.drawBoolean(0.8) ? 32 : rng.drawInteger(14, 32));
  const features = computeOpaqueFeatures(isUdp ? 17 : 6, Float32Array.from(capturedSizes));
  return { features, label, group: `drawn ${exampleIndex % 20}`, origin: SYNTHETIC_ORIGIN };
}

export const opaque: ModelDefinition = {
  modelSpec: OPAQUE,
  purpose:
    'Tells obfs4, I2P and Shadowsocks from ordinary protocols, among flows that are random from their first byte.',
  data:
    'The lab’s obfs4proxy, i2pd and shadowsocks-libev, against its encrypted BitTorrent and protocols of random shape. ' +
    'The variations are drawn from the specifications of all four, with other paddings, certificates, key exchanges and segment sizes, and add more protocols of random shape.',
  limits: [
    'It needs the start of a flow.',
    'It has seen one program for each tunnel: no Java I2P, no lyrebird, no Shadowsocks 2022.',
    'Any proxy that is random and unpadded, such as VMess, falls in the class `shadowsocks`, which alerts call an encrypted proxy.',
    'A protocol that opens with kilobytes of random padding each way can pass for obfs4.',
  ],
  settings: { rounds: 90, rate: 0.2, maxDepth: 5, featureShare: 0.6 },
  threshold: { probability: 0.7, fallbackClass: 'benign' },
  extractExamples(recording, flows) {
    const label = recording.verdict === 'benign' ? 'benign' : LABELS[recording.kind];
    if (!label) return [];
    const createExample = createExampleFactory(recording, label);
    const rng = createRng(String(recording.from));
    return findOpaqueCandidates(flows).features.flatMap((features) => [
      createExample(features),
      ...Array.from({ length: label === 'i2p' ? I2P_VARIANT_COUNT : 0 }, () =>
        createExample(varyI2p(rng, features), SYNTHETIC_ORIGIN),
      ),
    ]);
  },
  loadExtraExamples: async () =>
    SYNTHETIC_PROTOCOLS.flatMap((kind) =>
      Array.from({ length: kind.count }, (_, exampleIndex) => drawSyntheticExample(kind, exampleIndex)),
    ),
};

export const nested: ModelDefinition = {
  modelSpec: NESTED_TLS,
  purpose: 'Tells a TLS handshake inside TLS from an ordinary request and response, by the sizes of the first records.',
  data: 'The lab’s Trojan, against its browsing, mail, chat and short service calls over HTTP/1.1, HTTP/2 and bare TLS.',
  limits: [
    'One flow is never enough: detection requires most flows to a server to agree, with two different inner sites.',
    'Proxies that pad or multiplex, and inner sessions that resume, are not seen.',
  ],
  settings: { rounds: 50, rate: 0.2, maxDepth: 4, featureShare: 0.6 },
  threshold: { probability: 0.8, fallbackClass: 'benign' },
  extractExamples(recording, flows) {
    if (recording.verdict !== 'benign' && recording.kind !== 'trojan') return [];
    return findNestedTlsCandidates(flows).features.map((features) =>
      createExampleFactory(recording, recording.verdict)(features),
    );
  },
};
