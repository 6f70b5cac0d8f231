import { OBSERVABLE_TITLES } from '../../../shared/api/cases.ts';
import { VERDICT_TITLES } from '../../../shared/flows/verdicts.ts';
import { createCodeSpan, createTable } from '../blocks.ts';
import { type CaseReportData, encodeExtent, type Section } from '../section.ts';

export const indicatorsSection: Section<CaseReportData> = {
  id: 'indicators',
  title: 'Indicators',
  isTechnical: true,
  write({ record, timeFormatter }) {
    const indicators = record.observables.filter(({ indicator }) => indicator);
    return {
      blocks: createTable(indicators, [
        ['Type', 13, ({ type }) => OBSERVABLE_TITLES[type]],
        ['Value', 36, ({ value }) => createCodeSpan(value)],
        ['Seen with', 13, ({ verdicts }) => verdicts.map((verdict) => VERDICT_TITLES[verdict]).join(', ')],
        ['First seen', 23, ({ first }) => (first === null ? null : timeFormatter.format(first))],
        ['Note', 25, ({ note }) => note],
      ]),
      data: indicators.map((observable) => ({
        type: observable.type,
        value: observable.value,
        role: observable.role,
        verdicts: observable.verdicts,
        indicator: observable.indicator,
        note: observable.note,
        ...encodeExtent(observable),
      })),
    };
  },
};
