import { formatBytes, formatCount } from '../../../shared/format/format.ts';
import { formatIsoTimeOrNull } from '../../../shared/format/time.ts';
import { ingestStatsSchema, relatedFilesSchema } from '../../../storage/source-schema.ts';
import { citedModelSchema, type CitedSource } from '../../cases/index.ts';
import {
  createBulletList,
  createCodeSpan,
  createFootnote,
  createParagraph,
  createSubsection,
  createTable,
} from '../blocks.ts';
import type { Block, Span } from '../model.ts';
import type { CaseReportData, Section } from '../section.ts';

const UNLIMITED_ROWS = Infinity;

function createHashSpans(sha256: string | null): Span[] {
  return sha256 ? [{ text: '\nSHA-256 ' }, createCodeSpan(sha256)] : [];
}

function createFileEntry(name: string, sha256: string | null, description: string): Block {
  return {
    type: 'paragraph',
    spans: [{ text: name, bold: true }, { text: description && ` · ${description}` }, ...createHashSpans(sha256)],
  };
}

function createSourceBlocks(
  { name, sha256, size, relatedLogs, importedAt, ingestStats }: CitedSource,
  { timeFormatter }: CaseReportData,
): Block[] {
  const { format, read, used, unit, skipped, warnings, assumedTimeZone } = ingestStats;
  const details = [
    format,
    size === null ? 'a live feed, which has no hash' : formatBytes(size),
    `imported ${timeFormatter.format(importedAt, 'minute')}`,
  ];
  const remarks = [
    `${formatCount(used)} of its ${formatCount(read)} ${unit} were used.`,
    ...skipped.map(({ reason, count }) => `Skipped ${formatCount(count)}: ${reason}.`),
    ...(assumedTimeZone ? [`Its times name no zone, and were read as ${assumedTimeZone}.`] : []),
    ...warnings,
  ];
  return [
    createFileEntry(name, sha256, details.join(', ')),
    ...relatedLogs.map((relatedFile) => createFileEntry(relatedFile.name, relatedFile.sha256, `read with ${name}`)),
    createFootnote(remarks.join(' ')),
  ];
}

function uniqueBySha256<Item extends { sha256: string }>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [item.sha256, item])).values()];
}

export const appendixSection: Section<CaseReportData> = {
  id: 'appendix',
  title: 'Appendix',
  write(reportData) {
    const { record, timeFormatter, isForCounsel } = reportData;
    const { sources, scorings, attachments, history } = record;
    const models = uniqueBySha256(scorings.flatMap((scoring) => scoring.models)).filter(
      ({ name }) => !(isForCounsel && name.endsWith('-category')),
    );
    const relayLists = uniqueBySha256(scorings.flatMap((scoring) => scoring.relayLists));
    const versions = [...new Set(scorings.map(({ nightjar }) => nightjar))];
    const staleNote = scorings.some((scoring) => scoring.stale)
      ? ' Some scores were older than these, and had not been made again.'
      : '';
    const modelsIntroduction = `Nightjar ${versions.join(' and ')} had these ${isForCounsel ? 'detection ' : ''}models in force when the traffic was cited. A model’s hash is its version.${staleNote}`;
    const relayListBlocks = relayLists.map(({ name, sha256, published }) => {
      return createFileEntry(
        name,
        sha256,
        published === null ? 'undated' : `published ${timeFormatter.format(published, 'minute')}`,
      );
    });
    const taskTable = createTable(
      record.tasks,
      [
        ['Task', 58, ({ title }) => title],
        ['Assigned to', 16, ({ assignee }) => assignee],
        ['State', 26, ({ doneAt }) => (doneAt === null ? 'To do' : `Done ${timeFormatter.format(doneAt, 'minute')}`)],
      ],
      UNLIMITED_ROWS,
    );
    return {
      blocks: [
        ...createSubsection(
          'Sources',
          sources.flatMap((source) => createSourceBlocks(source, reportData)),
        ),
        ...createSubsection(
          'Attachments',
          attachments.map(({ name, sha256, size, addedBy }) =>
            createFileEntry(name, sha256, `${formatBytes(size)}, added by ${addedBy}`),
          ),
        ),
        ...createSubsection('Models and their limits', [
          ...(versions.length > 0 ? [createParagraph(modelsIntroduction)] : []),
          ...models.flatMap(({ name, sha256, purpose, limits }) => [
            { type: 'heading', level: 2, spans: [{ text: name }] } satisfies Block,
            { type: 'paragraph', spans: [{ text: purpose }, ...createHashSpans(sha256)] } satisfies Block,
            ...createBulletList(limits.map((limit) => limit.replaceAll('`', ''))),
          ]),
        ]),
        ...createSubsection('Tor relay lists', relayListBlocks),
        ...createSubsection('Tasks', taskTable),
        ...createSubsection(
          'History',
          createTable(
            history,
            [
              ['Time', 22, ({ at }) => timeFormatter.format(at)],
              ['Analyst', 16, ({ analyst }) => analyst],
              ['Action', 46, ({ summary, undone }) => `${summary}${undone ? ' (undone)' : ''}`],
              ['Audit hash', 16, ({ hash }) => createCodeSpan(hash.slice(0, 12))],
            ],
            UNLIMITED_ROWS,
          ),
        ),
      ],
      data: {
        sources: sources.map(({ name, sha256, size, relatedLogs, ingestStats }) => ({
          name,
          sha256,
          size,
          companions: relatedFilesSchema.encode(relatedLogs),
          accounting: ingestStatsSchema.encode(ingestStats),
        })),
        attachments: attachments.map(({ name, sha256, size }) => ({ name, sha256, size })),
        models: models.map((model) => citedModelSchema.encode(model)),
        relayLists: relayLists.map((list) => ({
          name: list.name,
          sha256: list.sha256,
          published: formatIsoTimeOrNull(list.published),
        })),
        history: history.map(({ at, analyst, summary, undone, hash }) => ({
          at: formatIsoTimeOrNull(at),
          analyst,
          summary,
          undone,
          hash,
        })),
      },
    };
  },
};
