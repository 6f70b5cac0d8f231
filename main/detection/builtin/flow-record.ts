import { countBelow } from '../../shared/binary-search.ts';
import { isMulticast } from '../../shared/flows/addresses.ts';
import type { Analyzer, DetectionContext, FlowEndpoints } from '../analyzer.ts';
import { findFlowRecordCandidates, FLOW_RECORD, FLOW_RECORD_COLUMNS } from './flow-record-features.ts';
import { createModelFinding, type FindingTemplate, HINT_CONFIDENCE } from './model-findings.ts';
import { predictBuiltin } from './model.ts';

const REASON_PREFIX = "A model finds this flow's packet sizes and counts like those of a VPN";
const TEMPLATE: FindingTemplate = {
  kind: 'flow-record-model',
  verdict: 'vpn',
  service: 'Unidentified VPN',
  text: `${REASON_PREFIX}.`,
};
const EXCLUSIVE_FLOW_TEMPLATE: FindingTemplate = {
  ...TEMPLATE,
  text: `${REASON_PREFIX}, and while it lasted its host opened almost no other flows to the outside.`,
};

const MIN_HINT_PROBABILITY = 0.5;
const MIN_PROBABILITY = 0.65;
/** Flows that bypass a VPN, such as time and connectivity checks: `baseCount`, plus one per `intervalUs`. */
const ALLOWED_OTHER_FLOWS = { baseCount: 2, intervalUs: 120e6 };

/** Any host can be idle briefly, so the period examined for a shorter flow is extended backwards. */
const MIN_OBSERVATION_US = 180e6;

/** SSH, SMB, RTMP, databases, remote desktops, and the media relays of Teams, Zoom and Meet: long flows that are often alone. */
const ORDINARY_PORTS = new Set([
  22, 445, 1433, 1935, 3306, 3389, 3478, 3479, 3480, 3481, 5432, 5900, 8801, 19_302, 19_305,
]);

interface Candidate {
  flow: number;
  endpoints: FlowEndpoints;
  probability: number;
}

/** For each candidate's host, the sorted start times of its flows to other external peers. */
function collectOtherFlowStarts(
  context: DetectionContext,
  candidates: Candidate[],
  flowCount: number,
): Map<string | null, Float64Array> {
  const hosts = new Map(
    candidates.map(({ endpoints }) => [endpoints.host, { peers: new Set(), starts: [] as number[] }]),
  );
  for (const { endpoints } of candidates) hosts.get(endpoints.host)?.peers.add(endpoints.peer);
  for (let flow = 0; flow < flowCount; flow++) {
    const { host, peer, start } = context.getEndpoints(flow);
    const known = hosts.get(host);
    if (known && peer !== null && !known.peers.has(peer) && isExternal(context, peer)) known.starts.push(start);
  }
  return new Map([...hosts].map(([host, { starts }]) => [host, Float64Array.from(starts).sort()]));
}

function isExternal(context: DetectionContext, address: string): boolean {
  return !context.isLocal(address) && !isMulticast(address);
}

function hasHostContext(context: DetectionContext, { host, peer, start }: FlowEndpoints): boolean {
  return (
    host !== null && peer !== null && !Number.isNaN(start) && !context.isGateway(host) && isExternal(context, peer)
  );
}

/**
 * Detects a VPN from flow statistics alone. Calls and games have similar statistics, so a flow is flagged only if its
 * host has almost no other external traffic meanwhile. Other matches are hints.
 */
export const flowRecordVpnAnalyzer: Analyzer = {
  requiredColumns: FLOW_RECORD_COLUMNS,
  createSession(context) {
    const candidates: Candidate[] = [];
    const hint = createModelFinding(TEMPLATE, HINT_CONFIDENCE);
    let flowCount = 0;
    return {
      processBatch(batch, firstFlow) {
        flowCount = firstFlow + batch.length;
        const { rows, features } = findFlowRecordCandidates(batch);
        const probabilities = predictBuiltin(FLOW_RECORD, features);
        rows.forEach((row, index) => {
          const flow = firstFlow + row;
          const probability = probabilities[2 * index + 1];
          if (probability < MIN_HINT_PROBABILITY) return;
          const endpoints = context.getEndpoints(flow);
          if (ORDINARY_PORTS.has(endpoints.peerPort)) return;
          context.report(flow, hint);
          if (probability >= MIN_PROBABILITY && hasHostContext(context, endpoints))
            candidates.push({ flow, endpoints, probability });
        });
      },
      finalize() {
        if (candidates.length === 0) return;
        const startsByHost = collectOtherFlowStarts(context, candidates, flowCount);
        for (const { flow, endpoints, probability } of candidates) {
          const starts = startsByHost.get(endpoints.host) ?? new Float64Array();
          const end = endpoints.start + endpoints.duration;
          const otherFlowCount =
            countBelow(starts, end) - countBelow(starts, Math.min(endpoints.start, end - MIN_OBSERVATION_US));
          if (otherFlowCount <= ALLOWED_OTHER_FLOWS.baseCount + endpoints.duration / ALLOWED_OTHER_FLOWS.intervalUs)
            context.report(flow, createModelFinding(EXCLUSIVE_FLOW_TEMPLATE, 0.8 * probability));
        }
      },
    };
  },
};
