import { toTitle } from '../../shared/format/format.ts';
import { listImageAttachments } from '../../shared/format/markdown.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type Attachment, getUnmergedCase, readCase } from '../cases/index.ts';
import { createFootnote, omitEmptyFacts } from './blocks.ts';
import { groupFindings } from './findings.ts';
import { parseMarkdownBlocks } from './markdown-blocks.ts';
import type { Block } from './model.ts';
import { loadReportPicture } from './pictures.ts';
import { listKnownNames } from './pseudonyms/known-names.ts';
import { pseudonymiseCase } from './pseudonyms/pseudonymise-case.ts';
import { type KeyEntry, Pseudonyms } from './pseudonyms/pseudonyms.ts';
import type { CaseReportData, PreparedReport, ReportOptions } from './section.ts';
import { formatCaseStatus } from './wording.ts';

export async function prepareCaseReport(
  workspace: Workspace,
  id: number,
  options: ReportOptions,
  storedKey: KeyEntry[],
): Promise<PreparedReport<CaseReportData>> {
  getUnmergedCase(workspace.db, id);
  const original = await readCase(workspace, id);
  // Excluded so that a sign-off does not change the digest that it signs.
  original.history = original.history.filter(({ kind }) => !kind.startsWith('reports.'));
  const pseudonyms = options.pseudonymised ? new Pseudonyms(listKnownNames(workspace.db, [original]), storedKey) : null;
  const mask = pseudonyms?.mask ?? String;
  const record = pseudonyms ? pseudonymiseCase(original, pseudonyms) : original;

  const findImageAttachment = (nameOrSha256: string): Attachment | undefined =>
    original.attachments.find(
      ({ name, sha256, imageType }) => imageType && (sha256 === nameOrSha256 || name === nameOrSha256),
    );

  /** Names inside a picture cannot be replaced, so a pseudonymised report has none. */
  async function createImageRenderer(attachment: Attachment | undefined): Promise<(caption: string) => Block> {
    const picture = attachment && !options.pseudonymised && (await loadReportPicture(workspace, attachment));
    const reason = !attachment
      ? 'is not attached to the case'
      : options.pseudonymised
        ? 'is withheld, since it may show names'
        : 'cannot be read';
    return (caption) =>
      picture ? { type: 'image', caption, ...picture } : createFootnote(`The picture “${caption}” ${reason}.`);
  }

  async function markdownToBlocks(text: string): Promise<Block[]> {
    const renderersByName = new Map<string, (caption: string) => Block>();
    for (const name of new Set(listImageAttachments(text)))
      renderersByName.set(name, await createImageRenderer(findImageAttachment(name)));
    const renderImage = (name: string, caption: string): Block =>
      renderersByName.get(name)?.(mask(caption || name.slice(0, 200))) ?? createFootnote(mask(caption));
    return parseMarkdownBlocks(text, { mask, renderImage });
  }

  // A reopened case keeps its conclusion, which no longer applies.
  const texts = [
    original.summary,
    (original.outcome && original.conclusion) ?? '',
    ...original.notes.map(({ text }) => text),
  ];
  const [summary, conclusion, ...notes] = await Promise.all(texts.map(markdownToBlocks));

  function buildRemainingImages(): Promise<Block[]> {
    const embeddedImages = new Set(texts.flatMap(listImageAttachments).map(findImageAttachment));
    const remainingImages = original.attachments.filter(
      (attachment) => attachment.imageType && !embeddedImages.has(attachment),
    );
    return Promise.all(
      remainingImages.map(async (attachment) =>
        (await createImageRenderer(attachment))(
          mask(attachment.caption ? `${attachment.name}: ${attachment.caption}` : attachment.name),
        ),
      ),
    );
  }

  return {
    title: record.title,
    reference: `Case ${id}`,
    tlp: record.tlp,
    facts: omitEmptyFacts({
      Status: formatCaseStatus(record),
      Severity: !options.isForCounsel && toTitle(record.severity),
      Analyst: record.assignee ?? record.createdBy,
      Opened: options.timeFormatter.format(record.createdAt, 'minute'),
    }),
    pseudonyms,
    reportData: {
      ...options,
      record,
      findings: groupFindings(record),
      markdownBlocks: { summary, conclusion, notes },
      buildRemainingImages,
    },
  };
}
