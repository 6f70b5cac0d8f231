import { createFootnote } from '../blocks.ts';
import { createBarChart, createTimeChart } from '../charting.ts';
import type { CaseReportData, Section } from '../section.ts';
import { formatFlowCount, getFlowsTitle } from '../wording.ts';

export const chartsSection: Section<CaseReportData> = {
  id: 'charts',
  title: 'Charts',
  write(reportData) {
    const { flows } = reportData.record;
    const startPoints = flows.flatMap(({ start, verdict }) => (start === null ? [] : { key: start, verdict }));
    const hostPoints = flows.flatMap(({ host, verdict }) => (host === null ? [] : { key: host, verdict }));
    const subject = getFlowsTitle(reportData);
    const chartBlocks = [
      ...createTimeChart(`${subject} begun`, startPoints, reportData.timeFormatter),
      ...createBarChart(`${subject} by host`, 'Host', hostPoints),
    ];
    const omittedCount = flows.filter(({ start, host }) => start === null || host === null).length;
    const remark = createFootnote(
      `Not all is drawn: the sources give no time or no host for ${formatFlowCount(omittedCount, reportData)}.`,
    );
    return { blocks: chartBlocks.length > 0 && omittedCount > 0 ? [...chartBlocks, remark] : chartBlocks };
  },
};
