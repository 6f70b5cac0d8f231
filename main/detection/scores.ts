import { Dictionary, type FlowBatch } from '../shared/flows/batch.ts';
import { encodeReasons } from '../shared/flows/stored-reasons.ts';
import { SEVERITIES, type Verdict, VERDICTS } from '../shared/flows/verdicts.ts';
import { memoize } from '../shared/memoize.ts';
import type { FlowSide } from './analyzer.ts';
import type { FindingSet, FindingStore } from './finding-store.ts';
import type { FlowSummaryTable } from './flow-summary-table.ts';
import {
  BASELINE_SCORE,
  computeSeverity,
  discountUncorroborated,
  FLAG_THRESHOLD,
  type FusedVerdict,
  fuseFindings,
  isLongFlow,
  selectReasons,
} from './fusion.ts';

/** The number of a host's flows that must agree on a service before predictions alone flag them. */
const MIN_CORROBORATING_FLOWS = 3;

function encodeFlowReasons(findingSet: FindingSet, verdict: Verdict): string {
  const reasons = selectReasons(findingSet.findings, verdict);
  if (verdict !== 'benign' && findingSet.categoryReason) reasons.push(findingSet.categoryReason);
  return encodeReasons(reasons);
}

/** Fuses each flow's findings, and discounts predictions that lack corroboration. */
function corroborateVerdicts(
  flowSummaries: FlowSummaryTable,
  findingStore: FindingStore,
  isGateway: (address: string) => boolean,
): { hosts: Map<number, FlowSide>; getFusedVerdict: (flow: number) => FusedVerdict | null } {
  const fuseCached = memoize((findingSet: FindingSet) => fuseFindings(findingSet.findings));
  const hosts = new Map<number, FlowSide>();
  const flowCounts = new Map<string, number>();
  const getCorroborationKey = (flow: number, fused: FusedVerdict): string | null => {
    const { host } = flowSummaries.getEndpoints(flow, fused.host);
    return host === null || isGateway(host) ? null : `${host} ${fused.verdict} ${fused.service}`;
  };
  for (const flow of findingStore.reportedFlows) {
    const fused = fuseCached(findingStore.get(flow));
    if (!fused || fused.score < FLAG_THRESHOLD) continue;
    if (fused.host) hosts.set(flow, fused.host);
    const key = getCorroborationKey(flow, fused);
    if (key) flowCounts.set(key, (flowCounts.get(key) ?? 0) + 1);
  }
  const getFusedVerdict = (flow: number): FusedVerdict | null => {
    const fused = fuseCached(findingStore.get(flow));
    if (!fused?.requiresCorroboration || fused.score < FLAG_THRESHOLD || isLongFlow(flowSummaries.getEndpoints(flow)))
      return fused;
    return (flowCounts.get(getCorroborationKey(flow, fused) ?? '') ?? 0) >= MIN_CORROBORATING_FLOWS
      ? fused
      : discountUncorroborated(fused);
  };
  return { hosts, getFusedVerdict };
}

export function* generateScoreBatches(
  flowSummaries: FlowSummaryTable,
  findingStore: FindingStore,
  isGateway: (address: string) => boolean,
): Generator<FlowBatch> {
  const { hosts, getFusedVerdict } = corroborateVerdicts(flowSummaries, findingStore, isGateway);
  for (const { firstFlow, hostColumns } of flowSummaries.generateHostColumns(hosts)) {
    const { length } = hostColumns;
    const score = new Float64Array(length).fill(BASELINE_SCORE);
    const verdict = new Int32Array(length);
    const reasons = new Int32Array(length);
    const [severity, service, category] = Array.from({ length: 3 }, () => new Int32Array(length).fill(-1));
    const services = new Dictionary();
    const categories = new Dictionary();
    const texts = new Dictionary();
    const getReasonsCode = memoize((flowVerdict: Verdict) =>
      memoize((findingSet: FindingSet) => texts.encode(encodeFlowReasons(findingSet, flowVerdict))),
    );
    texts.encode('[]');
    for (let row = 0; row < length; row++) {
      const findingSet = findingStore.get(firstFlow + row);
      if (findingSet.findings.length === 0) continue;
      const fused = getFusedVerdict(firstFlow + row);
      score[row] = Math.max(BASELINE_SCORE, Math.floor((fused?.score ?? 0) * 1000 + 1e-6) / 1000);
      if (fused && fused.score >= FLAG_THRESHOLD) {
        verdict[row] = VERDICTS.indexOf(fused.verdict);
        severity[row] = SEVERITIES.indexOf(
          computeSeverity(fused, flowSummaries.getEndpoints(firstFlow + row, fused.host).sentBytes),
        );
        service[row] = services.encode(fused.service);
        category[row] = categories.encode(findingSet.category);
      } else {
        category[row] = categories.encode(
          findingSet.findings.find((finding) => finding.verdict === 'benign')?.category,
        );
      }
      reasons[row] = getReasonsCode(VERDICTS[verdict[row]])(findingSet);
    }
    yield {
      ...hostColumns,
      numbers: { ...hostColumns.numbers, score },
      texts: {
        ...hostColumns.texts,
        verdict: { codes: verdict, values: [...VERDICTS] },
        severity: { codes: severity, values: [...SEVERITIES] },
        service: { codes: service, values: services.values },
        category: { codes: category, values: categories.values },
        reasons: { codes: reasons, values: texts.values },
      },
    };
  }
}
