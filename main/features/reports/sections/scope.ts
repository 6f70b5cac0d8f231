import { getTechniqueTitle } from '../../../shared/flows/attack.ts';
import { formatBytes, formatCount, pluralize } from '../../../shared/format/format.ts';
import { createBulletList, createSubsection, formatList, omitEmptyFacts } from '../blocks.ts';
import type { CaseReportData, Section } from '../section.ts';
import { formatPeriod, getFlowsTitle } from '../wording.ts';

const GENERAL_CAVEATS = [
  'An observation is something that the recorded traffic itself shows. An inference is an estimate, and can be wrong. The findings keep the two apart.',
  'An address identifies a device on the network at a time. It does not show who was at the keyboard, or whether they knew of the traffic.',
  'Encrypted content was not read. Nothing here shows what was said, seen or sent inside a tunnel.',
];
const COUNSEL_CAVEATS = [
  'Tunnels have lawful and everyday uses, and some programs open them unasked. This report does not say whether a rule was broken.',
  'Traffic that was not recorded, or not cited in the case, is outside this report.',
];

export const scopeSection: Section<CaseReportData> = {
  id: 'scope',
  title: 'Scope',
  write(reportData) {
    const { record, timeFormatter, isForCounsel, pseudonymised } = reportData;
    const { extent, citations, sources } = record;
    const searches = citations.flatMap(({ query }) => query ?? []);
    const alerts = citations.flatMap(({ alert, flows }) => (alert ? { isComplete: flows >= alert.flows } : []));
    const partialCount = alerts.filter(({ isComplete }) => !isComplete).length;
    const hosts = record.hosts.filter(({ role }) => role === 'host');
    const facts = omitEmptyFacts({
      Period: formatPeriod(extent, timeFormatter),
      [getFlowsTitle(reportData)]: formatCount(extent.flows),
      Data: extent.bytes !== null && formatBytes(extent.bytes),
      Hosts: formatList(
        hosts.map(({ address }) => address),
        6,
      ),
      Sources: formatList(
        sources.map(({ name }) => name),
        6,
      ),
      Alerts:
        alerts.length > 0 &&
        `${pluralize(alerts.length, 'alert')}${partialCount > 0 ? `, ${partialCount} of them cited in part` : ''}`,
      // A query can mention scores and categories, or contain part of a name.
      Searches:
        searches.length > 0 && (isForCounsel || pseudonymised ? formatCount(searches.length) : searches.join('\n')),
      'ATT&CK': !isForCounsel && record.techniques.map((id) => `${id} ${getTechniqueTitle(id)}`.trim()).join('\n'),
      Tags: !isForCounsel && record.tags.join(', '),
    });
    const visibilityNotes = [...new Set(sources.map(({ ingestStats }) => ingestStats.visibilityNote))];
    return {
      blocks: [
        { type: 'facts', facts },
        ...createSubsection(
          'What this report can and cannot show',
          createBulletList([...GENERAL_CAVEATS, ...(isForCounsel ? COUNSEL_CAVEATS : visibilityNotes)]),
        ),
      ],
    };
  },
};
