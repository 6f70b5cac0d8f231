import { formatOutcome } from '../../../shared/api/cases.ts';
import { formatBytes, formatCount, pluralize } from '../../../shared/format/format.ts';
import { createBulletList, createFootnote, createParagraph, createSubsection, formatList } from '../blocks.ts';
import { type Finding, isObserved } from '../findings.ts';
import type { CaseReportData, Section } from '../section.ts';
import { formatFlowCount, formatPeriod, OUTCOME_MEANINGS, VERDICT_MEANINGS } from '../wording.ts';

function formatOpening(reportData: CaseReportData): string {
  const { record, findings, timeFormatter } = reportData;
  const { flows, bytes } = record.extent;
  if (flows === 0) return 'This case cites no network traffic.';
  const period = formatPeriod(record.extent, timeFormatter);
  const flaggedCount = findings.reduce((sum, finding) => sum + finding.flows, 0);
  const verdictList = formatList(
    findings.map(({ verdict }) => VERDICT_MEANINGS[verdict][0]),
    5,
  );
  const quantity = flaggedCount < flows ? formatCount(flaggedCount) : flows > 1 ? 'all' : 'it';
  return [
    `This case covers ${formatFlowCount(flows, reportData)}${bytes === null ? '' : ` (${formatBytes(bytes)})`}`,
    period ? `, recorded ${period.includes(' to ') ? 'from' : 'at'} ${period} (${timeFormatter.zone}). ` : '. ',
    flaggedCount > 0
      ? `Nightjar flagged ${quantity}${flows > 1 ? ' of them' : ''}, for signs of ${verdictList}.`
      : 'None was flagged.',
  ].join('');
}

/** The flows of a finding whose own reasons are observed, or those whose own reasons are not. */
type FindingPart = Pick<Finding, 'verdict' | 'location' | 'host' | 'service' | 'flows'> & { isObserved: boolean };

function splitByBasis(finding: Finding): FindingPart[] {
  return [...Map.groupBy(finding.memberFlows, (flow) => isObserved(flow))].map(([isObserved, members]) => ({
    ...finding,
    flows: members.length,
    isObserved,
  }));
}

function formatClaim(findings: FindingPart[], reportData: CaseReportData): string {
  const [first] = findings;
  const phrase = VERDICT_MEANINGS[first.verdict][0];
  const hosts = [...new Set(findings.map(({ location }) => location))];
  // Omits a service that repeats the verdict, as in "a proxy (Encrypted proxy)".
  const services = formatList(
    findings.map(({ service }) => (service.toLowerCase().split(' ').at(-1) === first.verdict ? null : service)),
  );
  const flows = formatFlowCount(
    findings.reduce((sum, finding) => sum + finding.flows, 0),
    reportData,
  );
  const subject = `traffic ${first.host ? 'of' : 'in'} ${formatList(hosts)}`;
  const description = `${phrase}${services && ` (${services})`}`;
  return first.isObserved
    ? `Observed: the ${subject} bears the marks of ${description}, in ${flows}.`
    : `Estimated, and not proven: the ${subject} resembles ${description}, in ${flows}.`;
}

export const summarySection: Section<CaseReportData> = {
  id: 'summary',
  title: 'Summary',
  write(reportData) {
    const { record, findings, markdownBlocks, timeFormatter } = reportData;
    const findingParts = findings.flatMap(splitByBasis).sort((a, b) => Number(b.isObserved) - Number(a.isObserved));
    const groups = Map.groupBy(findingParts, (finding) => `${finding.verdict} ${finding.isObserved} ${!finding.host}`);
    const meanings = [...new Set(findings.map(({ verdict }) => VERDICT_MEANINGS[verdict][1]))];
    const openTaskCount = record.tasks.filter(({ doneAt }) => doneAt === null).length;
    const outcome = record.outcome
      ? `The case was closed on ${timeFormatter.format(record.closedAt, 'day')} as ${formatOutcome(record.outcome)}: ${OUTCOME_MEANINGS[record.outcome]}.`
      : `The case is not closed, so these findings are provisional.${openTaskCount > 0 ? ` It has ${pluralize(openTaskCount, 'task')} still to do.` : ''}`;
    return {
      blocks: [
        createParagraph(formatOpening(reportData)),
        ...createBulletList([...groups.values()].map((group) => formatClaim(group, reportData))),
        createParagraph(outcome),
        ...(meanings.length > 0 ? [createFootnote(meanings.join(' '))] : []),
        ...createSubsection('The analyst’s summary', markdownBlocks.summary),
        ...createSubsection('The analyst’s conclusion', markdownBlocks.conclusion),
      ],
      data: { status: record.status, severity: record.severity, outcome: record.outcome, flows: record.extent.flows },
    };
  },
};
