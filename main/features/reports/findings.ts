import { selectClearestReasons } from '../../shared/flows/clearest-reasons.ts';
import { getFlowEndTime } from '../../shared/flows/plain-flow.ts';
import {
  formatConfidence,
  type Reason,
  SEVERITIES,
  type Severity,
  type Verdict,
  VERDICT_TITLES,
} from '../../shared/flows/verdicts.ts';
import type { CaseRecord, CitedFlow, Extent } from '../cases/index.ts';

/** The flagged flows of one host, verdict and service. */
export interface Finding extends Extent {
  number: number;
  /** The host's address or, where the flows have none, the name of their source. */
  location: string;
  host: string | null;
  verdict: Verdict;
  service: string;
  severity: Severity | null;
  /** The highest score of its flows. */
  score: number | null;
  /**
   * The clearest instance of each kind and estimated activity, the strongest first. `flows` counts the flows with that
   * exact sentence, and `similarFlows` the others of its kind and activity.
   */
  reasons: (Reason & { flows: number; similarFlows: number })[];
  memberFlows: CitedFlow[];
}

function reduceNonNull(values: (number | null)[], combine: (a: number, b: number) => number): number | null {
  return values.reduce(
    (result, value) => (result === null || value === null ? (result ?? value) : combine(result, value)),
    null,
  );
}

function summarizeReasons(flows: CitedFlow[]): Finding['reasons'] {
  const groups = Map.groupBy(
    flows.flatMap((flow) => flow.reasons.map((reason) => ({ flow, reason }))),
    ({ flow, reason }) => `${reason.basis} ${reason.kind} ${reason.kind.includes('category') ? flow.category : ''}`,
  );
  const countFlows = (instances: { flow: CitedFlow }[]): number => new Set(instances.map(({ flow }) => flow)).size;
  return [...groups.values()]
    .map((instances) => {
      const [clearest] = selectClearestReasons(
        instances.map(({ flow, reason }) => ({ bytes: flow.bytes, reasons: [reason] })),
      );
      const exactCount = countFlows(
        instances.filter(
          ({ reason }) =>
            reason.text === clearest.text &&
            formatConfidence(reason.confidence) === formatConfidence(clearest.confidence),
        ),
      );
      return { ...clearest, flows: exactCount, similarFlows: countFlows(instances) - exactCount };
    })
    .sort((a, b) => b.confidence - a.confidence);
}

/** Sorted by descending severity, then flow count. */
export function groupFindings({ flows, sources }: CaseRecord): Finding[] {
  const flagged = flows.filter(({ verdict }) => verdict !== 'benign');
  const groups = Map.groupBy(flagged, (flow) => JSON.stringify([flow.host ?? flow.source, flow.verdict, flow.service]));
  const getSeverityRank = ({ severity }: Pick<Finding, 'severity'>): number =>
    SEVERITIES.findIndex((level) => level === severity);
  return [...groups.values()]
    .map((memberFlows) => {
      const [{ host, source, verdict, service }] = memberFlows;
      return {
        location: host ?? sources.find(({ key }) => key === source)?.name ?? 'a source without addresses',
        host,
        verdict,
        service: service ?? VERDICT_TITLES[verdict],
        severity: SEVERITIES.findLast((severity) => memberFlows.some((flow) => flow.severity === severity)) ?? null,
        score: reduceNonNull(
          memberFlows.map(({ score }) => score),
          Math.max,
        ),
        flows: memberFlows.length,
        bytes: reduceNonNull(
          memberFlows.map(({ bytes }) => bytes),
          (a, b) => a + b,
        ),
        first: reduceNonNull(
          memberFlows.map(({ start }) => start),
          Math.min,
        ),
        last: reduceNonNull(memberFlows.map(getFlowEndTime), Math.max),
        reasons: summarizeReasons(memberFlows),
        memberFlows,
      };
    })
    .sort((a, b) => getSeverityRank(b) - getSeverityRank(a) || b.flows - a.flows)
    .map((finding, index) => ({ ...finding, number: index + 1 }));
}

/** True if an observation alone, without any model, supports the verdict. */
export function isObserved({ reasons }: { reasons: Reason[] }): boolean {
  return reasons.some(({ basis, confidence }) => basis === 'observation' && confidence >= 0.5);
}

export function formatFindingTitle({ service, host, location }: Finding): string {
  return `${service} ${host ? 'on' : 'in'} ${location}`;
}
