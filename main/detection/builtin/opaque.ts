import { TCP } from '../../shared/flows/protocols.ts';
import { computeMean } from '../../shared/sums.ts';
import type { Analyzer, DetectionContext, FlowEndpoints } from '../analyzer.ts';
import { isCiphertext } from '../evidence/ciphertext.ts';
import { MIN_I2P_FLOW_FRACTION } from '../evidence/i2p.ts';
import { createModelFinding, type FindingTemplate, getServiceKey, HINT_CONFIDENCE } from './model-findings.ts';
import { predictBuiltin } from './model.ts';
import { findOpaqueCandidates, OPAQUE, OPAQUE_COLUMNS } from './opaque-features.ts';

type Tunnel = Exclude<(typeof OPAQUE.classes)[number], 'benign'>;

const REASON_PREFIX =
  'Both sides send random bytes from the start, and a model finds the sizes of their first messages like';
const TEMPLATES: Record<Tunnel, FindingTemplate> = {
  obfs4: {
    kind: 'opaque-model',
    verdict: 'tor',
    service: 'Tor (obfs4)',
    text: `${REASON_PREFIX} those of an obfs4 bridge.`,
  },
  i2p: { kind: 'opaque-model', verdict: 'i2p', service: 'I2P', text: `${REASON_PREFIX} those of I2P routers.` },
  shadowsocks: {
    kind: 'opaque-model',
    verdict: 'proxy',
    service: 'Encrypted proxy',
    text: `${REASON_PREFIX} those of connections passed through Shadowsocks or a proxy of its kind.`,
  },
};
const TUNNELS = Object.keys(TEMPLATES) as Tunnel[];

const MIN_HINT_PROBABILITY = 0.1;
const MIN_PROBABILITY = 0.7;
/** At these probabilities, a service's flows need no corroboration. */
const STANDALONE_PROBABILITY = { singleFlow: 0.98, multipleFlows: 0.9 };
/** An I2P router is connected to many peers at once. */
const MIN_I2P_PEERS = 3;

interface Prediction {
  flow: number;
  endpoints: FlowEndpoints;
  probabilities: Record<Tunnel, number>;
}

/** A port serves one protocol, so all of a host's flows to it are scored together. */
function reportService(context: DetectionContext, flows: Prediction[], unscoredFlows: number[] = []): void {
  if (flows[0].endpoints.proto !== TCP) return;
  for (const tunnel of ['obfs4', 'shadowsocks'] as const) {
    // Uses the more probable half, since not every proxied connection begins with a full TLS handshake.
    const ranked = flows.map(({ probabilities }) => probabilities[tunnel]).sort((a, b) => b - a);
    const probability = computeMean(ranked.slice(0, Math.ceil(flows.length / 2)));
    if (probability < MIN_PROBABILITY) continue;
    const finding = {
      ...createModelFinding(TEMPLATES[tunnel], probability),
      standsAlone:
        probability >= (flows.length > 1 ? STANDALONE_PROBABILITY.multipleFlows : STANDALONE_PROBABILITY.singleFlow),
    };
    for (const flow of [...flows.map((each) => each.flow), ...unscoredFlows]) context.report(flow, finding);
  }
}

function reportI2pRouter(context: DetectionContext, flows: Prediction[]): void {
  const likely = flows.filter(({ probabilities }) => probabilities.i2p >= MIN_PROBABILITY);
  const peers = new Set(likely.map(({ endpoints }) => endpoints.peer)).size;
  if (peers < MIN_I2P_PEERS || likely.length < flows.length * MIN_I2P_FLOW_FRACTION) return;
  const text = `${TEMPLATES.i2p.text} The host has such connections with ${peers} peers, as a router does.`;
  const finding = createModelFinding(
    { ...TEMPLATES.i2p, text },
    computeMean(likely.map(({ probabilities }) => probabilities.i2p)),
  );
  const { host } = flows[0].endpoints;
  const threshold = host === null || context.isGateway(host) ? MIN_PROBABILITY : MIN_HINT_PROBABILITY;
  for (const { flow, probabilities } of flows) if (probabilities.i2p >= threshold) context.report(flow, finding);
}

/** Detects obfs4, I2P and Shadowsocks, which have no plaintext signature. */
export const opaqueTunnelAnalyzer: Analyzer = {
  requiredColumns: OPAQUE_COLUMNS,
  createSession(context) {
    const predictions: Prediction[] = [];
    // Flows with random payloads that are too short for the model, or were captured midstream.
    const unscoredFlows: number[] = [];
    return {
      processBatch(batch, firstFlow) {
        const { rows, features } = findOpaqueCandidates(batch);
        const scoredRows = new Set(rows);
        for (let row = 0; row < batch.length; row++)
          if (isCiphertext(batch, row) && !scoredRows.has(row)) unscoredFlows.push(firstFlow + row);
        const outputs = predictBuiltin(OPAQUE, features);
        rows.forEach((row, index) => {
          const [, obfs4, i2p, shadowsocks] = outputs.subarray(index * OPAQUE.classes.length);
          const flow = firstFlow + row;
          const probabilities = { obfs4, i2p, shadowsocks };
          predictions.push({ flow, endpoints: context.getEndpoints(flow), probabilities });
          for (const tunnel of TUNNELS) {
            if (probabilities[tunnel] < MIN_HINT_PROBABILITY) continue;
            context.report(
              flow,
              createModelFinding(TEMPLATES[tunnel], Math.min(probabilities[tunnel], HINT_CONFIDENCE)),
            );
          }
        });
      },
      finalize() {
        const others = Map.groupBy(unscoredFlows, (flow) => getServiceKey(context.getEndpoints(flow)));
        for (const [key, flows] of Map.groupBy(predictions, ({ endpoints }) => getServiceKey(endpoints)))
          reportService(context, flows, others.get(key));
        for (const flows of Map.groupBy(predictions, ({ endpoints }) => endpoints.host).values())
          reportI2pRouter(context, flows);
      },
    };
  },
};
