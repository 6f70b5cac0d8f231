import { formatOutcome } from '../../../shared/api/cases.ts';
import { formatIsoTimeOrNull } from '../../../shared/format/time.ts';
import { createTable, getPlainText } from '../blocks.ts';
import { formatFindingTitle, isObserved } from '../findings.ts';
import type { CaseReportData, Section } from '../section.ts';

const MAX_FINDINGS = 20;

export const timelineSection: Section<CaseReportData> = {
  id: 'timeline',
  title: 'Timeline',
  write(reportData) {
    const { record, findings, markdownBlocks, timeFormatter } = reportData;
    const trafficEvents = findings.slice(0, MAX_FINDINGS).flatMap((finding) => {
      const description = `${formatFindingTitle(finding)} (finding ${finding.number}${isObserved(finding) ? '' : ', not proven'})`;
      const isBrief = timeFormatter.format(finding.first) === timeFormatter.format(finding.last);
      const firstSeenEvent = { at: finding.first, event: `${isBrief ? 'Seen' : 'First seen'}: ${description}` };
      return isBrief ? [firstSeenEvent] : [firstSeenEvent, { at: finding.last, event: `Last seen: ${description}` }];
    });
    const noteEvents = record.notes.map(({ happenedAt, author }, index) => {
      const firstBlock = markdownBlocks.notes[index].find((block) => 'spans' in block);
      return {
        at: happenedAt,
        event: `Noted by ${author}: ${firstBlock ? getPlainText(firstBlock.spans) : 'see the notes'}`,
      };
    });
    const caseEvents = [
      { at: record.createdAt, event: `Case opened by ${record.createdBy}` },
      ...record.tasks.map(({ doneAt, doneBy, title }) => ({
        at: doneAt,
        event: `Task finished by ${doneBy}: ${title}`,
      })),
      { at: record.closedAt, event: `Case closed as ${record.outcome && formatOutcome(record.outcome)}` },
    ];
    const events = [...trafficEvents, ...noteEvents, ...caseEvents]
      .filter(({ at }) => at !== null)
      .sort((a, b) => Number(a.at) - Number(b.at));
    const title = findings.length > MAX_FINDINGS ? `Event (of the first ${MAX_FINDINGS} findings)` : 'Event';
    return {
      blocks: createTable(events, [
        ['Time', 23, ({ at }) => timeFormatter.format(at)],
        [title, 77, ({ event }) => event],
      ]),
      data: events.map(({ at, event }) => ({ at: formatIsoTimeOrNull(at), event })),
    };
  },
};
