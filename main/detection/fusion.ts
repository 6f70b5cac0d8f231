import type { Reason, Severity, Verdict } from '../shared/flows/verdicts.ts';
import type { Finding, FlowEndpoints, FlowSide } from './analyzer.ts';

/** The score from which a flow is flagged. */
export const FLAG_THRESHOLD = 0.5;
/** The score of a flow with no findings: roughly the rate of undetected tunnels in ordinary traffic. */
export const BASELINE_SCORE = 0.001;
const MAX_SCORE = 0.999;
/** Keeps an uncorroborated prediction below FLAG_THRESHOLD, but at the top of Hunt's uncertain flows. */
const UNCORROBORATED_FACTOR = 0.45;

/** The verdict that a flow's findings support best. */
export interface FusedVerdict {
  verdict: Verdict;
  service: string;
  score: number;
  /** The score from observations alone. */
  observedScore: number;
  /** True if the observed score is below FLAG_THRESHOLD / 2 and no finding is standalone. */
  requiresCorroboration: boolean;
  host?: FlowSide;
}

/**
 * The probability that at least one finding is correct. Findings of one kind are correlated, so only the strongest
 * counts.
 */
function combineNoisyOr(findings: readonly Finding[]): number {
  const best = new Map<string, number>();
  for (const { reason } of findings) best.set(reason.kind, Math.max(reason.confidence, best.get(reason.kind) ?? 0));
  let allWrong = 1;
  for (const confidence of best.values()) allWrong *= 1 - confidence;
  return Math.min(1 - allWrong, MAX_SCORE);
}

function isObserved(finding: Finding): boolean {
  return finding.reason.basis === 'observation';
}

function compareFindings(a: Finding, b: Finding): number {
  const getProofRank = (finding: Finding): number =>
    Number(isObserved(finding) && finding.reason.confidence >= FLAG_THRESHOLD);
  return getProofRank(b) - getProofRank(a) || b.reason.confidence - a.reason.confidence;
}

function fuseVerdictFindings(verdict: Verdict, findings: readonly Finding[], benignProbability: number): FusedVerdict {
  const matching = findings.filter((finding) => finding.verdict === verdict).sort(compareFindings);
  const observed = combineNoisyOr(matching.filter(isObserved));
  const inferred = combineNoisyOr(matching.filter((finding) => !isObserved(finding))) * (1 - benignProbability);
  const score = Math.min(1 - (1 - observed) * (1 - inferred), MAX_SCORE);
  const isCorroborated = observed >= FLAG_THRESHOLD / 2 || matching.some((finding) => finding.isStandalone);
  const host = matching.find((finding) => finding.host)?.host;
  return {
    verdict,
    service: matching[0].service,
    score,
    observedScore: observed,
    requiresCorroboration: !isCorroborated,
    host,
  };
}

/** Observations that reach FLAG_THRESHOLD outrank any model's prediction. Null if every finding is benign. */
export function fuseFindings(findings: readonly Finding[]): FusedVerdict | null {
  const benignProbability = combineNoisyOr(findings.filter((finding) => finding.verdict === 'benign'));
  const getRank = (fused: FusedVerdict): number =>
    fused.observedScore >= FLAG_THRESHOLD ? 1 + fused.observedScore : fused.score;
  let best: FusedVerdict | null = null;
  for (const verdict of new Set(findings.map((finding) => finding.verdict))) {
    if (verdict === 'benign') continue;
    const fused = fuseVerdictFindings(verdict, findings, benignProbability);
    if (!best || getRank(fused) > getRank(best)) best = fused;
  }
  return best;
}

export function discountUncorroborated(fused: FusedVerdict): FusedVerdict {
  return { ...fused, score: fused.score * UNCORROBORATED_FACTOR };
}

/** The strongest reason of each kind, in descending order. For a flagged flow, only those that support `verdict`. */
export function selectReasons(findings: readonly Finding[], verdict: Verdict): Reason[] {
  const relevant = findings.filter((finding) => verdict === 'benign' || finding.verdict === verdict);
  const reasons = relevant.sort(compareFindings).map((finding) => finding.reason);
  return reasons.filter((reason, index) => reasons.findIndex(({ kind }) => kind === reason.kind) === index);
}

const LARGE_UPLOAD_BYTES = 100e6;
const HIGH_SCORE = 0.8;

/**
 * Anonymity networks and attacks rank above VPNs and proxies. A low score lowers one level, and a large upload raises
 * one.
 */
export function computeSeverity({ verdict, score }: FusedVerdict, sentBytes: number): Severity {
  const isHighRisk = verdict !== 'vpn' && verdict !== 'proxy';
  if (score < HIGH_SCORE) return isHighRisk ? 'medium' : 'low';
  if (sentBytes >= LARGE_UPLOAD_BYTES) return isHighRisk ? 'critical' : 'high';
  return isHighRisk ? 'high' : 'medium';
}

const LONG_FLOW = { duration: 60e6, packets: 100, packetsAtAnySpeed: 500 };

/** True if the flow has enough traffic for a prediction to flag it without corroboration. */
export function isLongFlow({ duration, packets }: FlowEndpoints): boolean {
  return packets >= LONG_FLOW.packetsAtAnySpeed || (duration >= LONG_FLOW.duration && packets >= LONG_FLOW.packets);
}
