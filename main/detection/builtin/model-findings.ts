import type { Verdict } from '../../shared/flows/verdicts.ts';
import type { Finding, FlowEndpoints } from '../analyzer.ts';

/** The confidence of a prediction that the host's other flows have not corroborated. */
export const HINT_CONFIDENCE = 0.3;
/** The cap for models trained on lab traffic. */
const MAX_CONFIDENCE = 0.95;

export interface FindingTemplate {
  kind: string;
  verdict: Verdict;
  service: string;
  text: string;
}

/** Rounds the confidence down to a multiple of 0.05, so that equal findings are stored once. */
export function createModelFinding({ kind, verdict, service, text }: FindingTemplate, probability: number): Finding {
  const confidence = Math.floor(Math.min(probability, MAX_CONFIDENCE) * 20 + 1e-6) / 20;
  return { verdict, service, reason: { kind, basis: 'inference', text, confidence } };
}

/** Equal for the flows of one host to one port of one peer. */
export function getServiceKey({ host, peer, peerPort, proto }: FlowEndpoints): string {
  return `${host} ${peer} ${peerPort} ${proto}`;
}
