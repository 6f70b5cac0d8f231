import { createHeading } from './blocks.ts';
import type { CaseReportData, Section } from './section.ts';
import { appendixSection } from './sections/appendix.ts';
import { chartsSection } from './sections/charts.ts';
import { findingsSection } from './sections/findings.ts';
import { flowsSection } from './sections/flows.ts';
import { hostsSection } from './sections/hosts.ts';
import { indicatorsSection } from './sections/indicators.ts';
import { scopeSection } from './sections/scope.ts';
import { summarySection } from './sections/summary.ts';
import { timelineSection } from './sections/timeline.ts';

const picturesSection: Section<CaseReportData> = {
  id: 'pictures',
  title: 'Pictures',
  write: async (reportData) => ({ blocks: await reportData.buildRemainingImages() }),
};

const notesSection: Section<CaseReportData> = {
  id: 'notes',
  title: 'Analyst’s notes',
  write: ({ record, markdownBlocks, timeFormatter }) => ({
    blocks: record.notes.flatMap(({ author, writtenAt, editedAt, happenedAt }, index) => {
      const eventSuffix = happenedAt === null ? '' : `, on an event of ${timeFormatter.format(happenedAt)}`;
      const editedSuffix = editedAt === null ? '' : ` (edited ${timeFormatter.format(editedAt, 'minute')})`;
      return [
        createHeading(`Note by ${author}, ${timeFormatter.format(writtenAt, 'minute')}${editedSuffix}${eventSuffix}`),
        ...markdownBlocks.notes[index],
      ];
    }),
  }),
};

/** The sections of a case's report, in order. Each gets a switch in the window, and is written in every format. */
export const CASE_SECTIONS: Section<CaseReportData>[] = [
  summarySection,
  scopeSection,
  timelineSection,
  chartsSection,
  hostsSection,
  findingsSection,
  notesSection,
  picturesSection,
  indicatorsSection,
  flowsSection,
  appendixSection,
];
