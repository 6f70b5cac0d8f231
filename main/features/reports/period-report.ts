import { formatOutcome, OUTCOMES, TLPS } from '../../shared/api/cases.ts';
import { type Verdict, VERDICT_TITLES } from '../../shared/flows/verdicts.ts';
import { formatCount, formatDuration, pluralize, toTitle } from '../../shared/format/format.ts';
import { formatIsoTimeOrNull } from '../../shared/format/time.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type CaseOutline, readCaseOutline } from '../cases/index.ts';
import { createBulletList, createParagraph, createTable, formatList, omitEmptyFacts } from './blocks.ts';
import { createBarChart, createTimeChart } from './charting.ts';
import { listKnownNames } from './pseudonyms/known-names.ts';
import { pseudonymiseCase } from './pseudonyms/pseudonymise-case.ts';
import { type KeyEntry, Pseudonyms } from './pseudonyms/pseudonyms.ts';
import type { PreparedReport, ReportOptions, Section } from './section.ts';
import { formatAttribution, formatCaseStatus, getFlowsTitle, OUTCOME_MEANINGS } from './wording.ts';

interface PeriodReportData extends ReportOptions {
  from: number;
  to: number;
  cases: CaseOutline[];
}

/** The verdicts of the case's alerts, then those of its hosts. */
function listCaseVerdicts({ hosts, citations }: CaseOutline): Verdict[] {
  return [
    ...new Set([
      ...citations.flatMap(({ alert }) => alert?.verdict ?? []),
      ...hosts.flatMap(({ verdicts }) => verdicts),
    ]),
  ];
}

function formatVerdicts(verdicts: Verdict[]): string {
  return [...new Set(verdicts)].map((verdict) => VERDICT_TITLES[verdict]).join(', ');
}

const summarySection: Section<PeriodReportData> = {
  id: 'summary',
  title: 'Summary',
  write({ cases, from, to }) {
    if (cases.length === 0) return { blocks: [createParagraph('No case was open during this period.')] };
    const openedCount = cases.filter(({ createdAt }) => createdAt >= from).length;
    const closed = cases.filter(({ closedAt }) => closedAt !== null && closedAt < to);
    const resolutionTimes = closed.map(({ createdAt, closedAt }) => Number(closedAt) - createdAt).sort((a, b) => a - b);
    const median =
      (resolutionTimes[(resolutionTimes.length - 1) >> 1] + resolutionTimes[resolutionTimes.length >> 1]) / 2;
    const outcomes = OUTCOMES.map(
      (outcome) => [outcome, closed.filter((outline) => outline.outcome === outcome).length] as const,
    );
    const openCount = cases.length - closed.length;
    return {
      blocks: [
        createParagraph(
          `The period saw work on ${pluralize(cases.length, 'case')}: ${openedCount} opened, ${closed.length} closed, and ${openCount} still open at its end.` +
            (closed.length > 0 ? ` The median time from opening to closing was ${formatDuration(median)}.` : ''),
        ),
        ...createBulletList(
          outcomes.flatMap(([outcome, count]) =>
            count > 0
              ? `${pluralize(count, 'case')} closed as ${formatOutcome(outcome)}: ${OUTCOME_MEANINGS[outcome]}.`
              : [],
          ),
        ),
      ],
      data: {
        cases: cases.length,
        opened: openedCount,
        closed: closed.length,
        open: openCount,
        outcomes: Object.fromEntries(outcomes),
      },
    };
  },
};

const chartsSection: Section<PeriodReportData> = {
  id: 'charts',
  title: 'Charts',
  write({ cases, from, timeFormatter }) {
    const casesWithVerdict = cases.map((outline) => ({
      outline,
      verdict: listCaseVerdicts(outline).at(0) ?? 'benign',
    }));
    const opened = casesWithVerdict.flatMap(({ outline, verdict }) =>
      outline.createdAt >= from ? { key: outline.createdAt, verdict } : [],
    );
    const statusPoints = casesWithVerdict.map(({ outline, verdict }) => ({ key: formatCaseStatus(outline), verdict }));
    return {
      blocks: [
        ...createTimeChart('Cases opened', opened, timeFormatter),
        ...createBarChart('Cases by status today and first verdict', 'Status', statusPoints),
      ],
    };
  },
};

const casesSection: Section<PeriodReportData> = {
  id: 'cases',
  title: 'Cases',
  write: (reportData) => ({
    blocks: createTable(
      reportData.cases,
      [
        ['No.', 6, ({ id }) => String(id)],
        ['Title', reportData.isForCounsel ? 23 : 28, ({ title }) => title],
        ['Opened', 14, ({ createdAt }) => reportData.timeFormatter.format(createdAt, 'day')],
        ['Severity', 11, ({ severity }) => toTitle(severity)],
        ['Flagged for', 14, (outline) => formatVerdicts(listCaseVerdicts(outline))],
        ['Status today', 16, formatCaseStatus],
        [
          getFlowsTitle(reportData),
          reportData.isForCounsel ? 15 : 9,
          ({ extent }) => formatCount(extent.flows),
          'right',
        ],
      ],
      Infinity,
    ),
    data: reportData.cases.map((outline) => {
      const { id, title, status, severity, outcome, tlp, extent } = outline;
      const times = { opened: formatIsoTimeOrNull(outline.createdAt), closed: formatIsoTimeOrNull(outline.closedAt) };
      return {
        id,
        title,
        status,
        severity,
        outcome,
        tlp,
        ...times,
        verdicts: listCaseVerdicts(outline),
        flows: extent.flows,
      };
    }),
  }),
};

const hostsSection: Section<PeriodReportData> = {
  id: 'hosts',
  title: 'Flagged hosts',
  write({ cases, timeFormatter }) {
    // Cases closed as false positives are excluded.
    const flagged = cases
      .filter(({ outcome }) => outcome !== 'false')
      .flatMap(({ id, hosts: caseHosts }) =>
        caseHosts.flatMap((host) => (host.role === 'host' && host.verdicts.length > 0 ? { ...host, id } : [])),
      );
    const rows = [
      ...Map.groupBy(flagged, (host) => `${host.address} ${formatAttribution(host, timeFormatter)}`).values(),
    ]
      .map((occurrences) => ({
        address: occurrences[0].address,
        holder: formatAttribution(occurrences[0], timeFormatter),
        verdicts: [...new Set(occurrences.flatMap(({ verdicts }) => verdicts))],
        cases: occurrences.map(({ id }) => id),
      }))
      .sort((a, b) => b.cases.length - a.cases.length);
    return {
      blocks: createTable(rows, [
        ['Address', 24, ({ address }) => address],
        ['Assigned to', 38, ({ holder }) => holder],
        ['Flagged for', 18, ({ verdicts }) => formatVerdicts(verdicts)],
        ['In cases', 20, (row) => formatList(row.cases.map(String), 8)],
      ]),
      data: rows,
    };
  },
};

export const PERIOD_SECTIONS: Section<PeriodReportData>[] = [summarySection, chartsSection, casesSection, hostsSection];

/** Reads the cases that were open at any time in the period. The report takes their strictest TLP. */
export async function preparePeriodReport(
  workspace: Workspace,
  period: { from?: number; to?: number },
  options: ReportOptions,
  storedKey: KeyEntry[],
): Promise<PreparedReport<PeriodReportData>> {
  const { from = -Infinity, to = Infinity } = period;
  if (from >= to) throw new Error('The period ends before it begins');
  const ids = workspace.db
    .prepare<object, number>(
      'SELECT id FROM cases WHERE merged_into IS NULL AND created_at < :to AND coalesce(closed_at >= :from, 1) ORDER BY id',
    )
    .pluck()
    .all({ from, to });
  const cases: CaseOutline[] = [];
  for (const id of ids) cases.push(await readCaseOutline(workspace, id));
  const pseudonyms = options.pseudonymised ? new Pseudonyms(listKnownNames(workspace.db, cases), storedKey) : null;
  return {
    title: 'Summary of cases',
    reference: 'Period summary',
    tlp: TLPS.findLast((tlp) => cases.some((outline) => outline.tlp === tlp)) ?? 'amber',
    facts: omitEmptyFacts({
      From: period.from === undefined ? 'The first case' : options.timeFormatter.format(from, 'minute'),
      Until: period.to === undefined ? 'The date of this report' : options.timeFormatter.format(to, 'minute'),
    }),
    pseudonyms,
    reportData: {
      ...options,
      from,
      to,
      cases: pseudonyms ? cases.map((outline) => pseudonymiseCase(outline, pseudonyms)) : cases,
    },
  };
}
