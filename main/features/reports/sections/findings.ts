import { isHeldDuring } from '../../../shared/flows/address-owners.ts';
import { toStoredReason } from '../../../shared/flows/stored-reasons.ts';
import { formatConfidence, type Reason, VERDICT_TITLES } from '../../../shared/flows/verdicts.ts';
import { formatBytes, formatCount, formatEndpoint, formatProtocol, toTitle } from '../../../shared/format/format.ts';
import { formatIsoTimeOrNull } from '../../../shared/format/time.ts';
import { createFootnote, createHeading, createTable, formatList, omitEmptyFacts } from '../blocks.ts';
import { type Finding, formatFindingTitle, isObserved } from '../findings.ts';
import type { Block } from '../model.ts';
import type { CaseReportData, Section } from '../section.ts';
import {
  formatAttribution,
  formatFindingConfidence,
  formatFlowCount,
  formatFlowFraction,
  formatPeriod,
  getFlowsTitle,
  VERDICT_MEANINGS,
} from '../wording.ts';

const MAX_DETAILED = 25;
const BASIS_TITLES: [Reason['basis'], string][] = [
  ['observation', 'Observed in the traffic'],
  ['inference', 'Inferred: an estimate, which can be wrong'],
];
const CONFIDENCE_NOTE =
  'Confidence is based only on what was observed: a strong sign is hardly ever seen in other traffic, and a weak one often is. Where a sign recurs, its figures are those of the clearest instance.';

/** A user model's class name can reveal the tunnelled activity, so the counsel template gives only the verdict. */
function selectReportedReasons({ reasons, verdict }: Finding, { isForCounsel }: CaseReportData): Finding['reasons'] {
  if (!isForCounsel) return reasons;
  const text = `A model that the analysts trained estimates that this is ${VERDICT_MEANINGS[verdict][0]}.`;
  return reasons
    .filter(({ kind }) => !kind.includes('category'))
    .map((reason) => (reason.kind === 'user-model' ? { ...reason, text } : reason));
}

function createReasonBlocks(finding: Finding, reportData: CaseReportData): Block[] {
  return BASIS_TITLES.flatMap(([basis, title]): Block[] => {
    const items = selectReportedReasons(finding, reportData)
      .filter((reason) => reason.basis === basis)
      .map(({ text, confidence, flows, similarFlows }) => {
        const confidenceLabel = confidence > 0 && basis === 'observation' ? `${formatConfidence(confidence)} sign` : '';
        const extent = formatFlowFraction(flows, finding.flows, reportData);
        const remark = [confidenceLabel, extent && `${confidenceLabel ? 'in' : 'In'} ${extent}`]
          .filter(Boolean)
          .join(', ');
        const similar = similarFlows > 0 ? `; the same with other details in ${formatCount(similarFlows)} more` : '';
        return remark ? `${text} (${remark}${similar}.)` : text;
      });
    return items.length > 0 ? [{ type: 'reasons', basis, title, items }] : [];
  });
}

function formatActivities({ memberFlows }: Finding, reportData: CaseReportData): string {
  const estimated = memberFlows.filter(({ category }) => category && category !== 'unknown');
  const groups = [...Map.groupBy(estimated, ({ category }) => String(category))].sort(
    (a, b) => b[1].length - a[1].length,
  );
  return groups
    .map(([category, flows]) => `${toTitle(category)} (${formatFlowCount(flows.length, reportData)})`)
    .join(', ');
}

/** A case can span several leases of the address. A finding names only those during which one of its flows started. */
function formatFindingOwners(
  { host: address, memberFlows, first, last }: Finding,
  { record, timeFormatter }: CaseReportData,
): string | undefined {
  const host = record.hosts.find((candidate) => candidate.address === address);
  if (!host) return undefined;
  const holders = host.holders.filter((holder) =>
    memberFlows.some(({ start }) => isHeldDuring(holder, { first: start, last: start })),
  );
  return formatAttribution({ ...host, holders, first, last }, timeFormatter);
}

function createFindingBlocks(finding: Finding, reportData: CaseReportData): Block[] {
  const { memberFlows, score, bytes } = finding;
  const { isForCounsel } = reportData;
  const peers = memberFlows.map(({ peer, peer_port: port, proto }) => {
    return (
      peer &&
      (isForCounsel ? peer : `${formatEndpoint(peer, port)} ${proto === null ? '' : formatProtocol(proto)}`.trim())
    );
  });
  const observedCount = memberFlows.filter(isObserved).length;
  const observedSuffix =
    observedCount < memberFlows.length
      ? ` in ${formatFlowFraction(observedCount, memberFlows.length, reportData)}`
      : '';
  const basisText =
    observedCount > 0 ? `it rests on what was observed${observedSuffix}` : 'what was observed does not prove it';
  const facts = omitEmptyFacts({
    Verdict: `${VERDICT_TITLES[finding.verdict]}${finding.severity && !isForCounsel ? `, ${finding.severity} severity` : ''}`,
    Confidence: `${formatFindingConfidence(finding)}: ${basisText}.${isForCounsel || score === null ? '' : ` Highest score ${score.toFixed(3)}.`}`,
    'Assigned to': formatFindingOwners(finding, reportData),
    When: formatPeriod(finding, reportData.timeFormatter),
    Traffic: `${formatFlowCount(finding.flows, reportData)}${bytes === null ? '' : `, ${formatBytes(bytes)}`}`,
    'Remote hosts': formatList(peers),
    'Server names': formatList(memberFlows.map(({ server_name: name }) => name)),
    'Estimated activity': !isForCounsel && formatActivities(finding, reportData),
  });
  return [
    createHeading(`Finding ${finding.number}: ${formatFindingTitle(finding)}`),
    { type: 'facts', facts },
    ...createReasonBlocks(finding, reportData),
  ];
}

function encodeFinding(finding: Finding, reportData: CaseReportData): object {
  const { number, host, verdict, service, severity, score, flows, bytes } = finding;
  const reasons = selectReportedReasons(finding, reportData);
  return {
    ...{ number, host, verdict, service, severity, flows, bytes },
    ...{
      first: formatIsoTimeOrNull(finding.first),
      last: formatIsoTimeOrNull(finding.last),
      confidence: formatFindingConfidence(finding),
    },
    ...(reportData.isForCounsel
      ? { reasons: reasons.map(({ basis, text }) => ({ basis, text })) }
      : {
          score,
          reasons: reasons.map((reason) => ({
            ...toStoredReason(reason),
            flows: reason.flows,
            similarFlows: reason.similarFlows,
          })),
        }),
  };
}

export const findingsSection: Section<CaseReportData> = {
  id: 'findings',
  title: 'Findings',
  write(reportData) {
    const findings = reportData.findings;
    const overview = createTable(findings, [
      ['No.', 6, ({ number }) => String(number)],
      ['Finding', 54, formatFindingTitle],
      ['Confidence', 15, formatFindingConfidence],
      [getFlowsTitle(reportData), 14, ({ flows }) => formatCount(flows), 'right'],
      ['Data', 11, ({ bytes }) => (bytes === null ? null : formatBytes(bytes)), 'right'],
    ]);
    return {
      blocks: [
        ...(findings.length > 1 ? overview : []),
        ...(findings.length > MAX_DETAILED
          ? [createFootnote(`The ${MAX_DETAILED} most severe are set out below.`)]
          : []),
        ...findings.slice(0, MAX_DETAILED).flatMap((finding) => createFindingBlocks(finding, reportData)),
        ...(findings.length > 0 ? [createFootnote(CONFIDENCE_NOTE)] : []),
      ],
      data: findings.map((finding) => encodeFinding(finding, reportData)),
    };
  },
};
