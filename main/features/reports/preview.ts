import type { PseudonymKey, ReportRequest } from '../../shared/api/reports.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { draftReport, type ReportDraft } from './draft.ts';
import { toHtmlFragment } from './formats/html.ts';
import { findSignOff, readIssuedKey, readIssuedReport } from './issued-reports.ts';

const MAX_KEYS = 2000;

type Preview = Omit<ReportDraft, 'report'> & { html: string; reviewer: string | null; issuedKey: PseudonymKey | null };

/** Previews the current draft. With `issuedId`, `html` is that of the issued report. */
export function runPreviewReportJob(input: {
  workspace: string;
  request: ReportRequest;
  issuedId?: number;
}): Promise<Preview> {
  return withWorkspace(input.workspace, async (workspace) => {
    const { report, digest, sectionToggles, key, possibleNames } = await draftReport(workspace, input.request);
    const html = toHtmlFragment(input.issuedId ? await readIssuedReport(workspace, input.issuedId) : report);
    return {
      html,
      digest,
      sectionToggles,
      key: key.slice(0, MAX_KEYS),
      possibleNames,
      issuedKey: input.issuedId ? (readIssuedKey(workspace.db, input.issuedId)?.slice(0, MAX_KEYS) ?? null) : null,
      reviewer: findSignOff(workspace.db, digest)?.by ?? null,
    };
  });
}
