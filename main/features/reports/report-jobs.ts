import { assertReplaceable } from '../../platform/output-file.ts';
import type { PrintRequest } from '../../platform/platform.ts';
import type { ReportFormat, ReportRequest } from '../../shared/api/reports.ts';
import type { ActionResult } from '../../storage/actions.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { draftReport } from './draft.ts';
import { issueReport, readIssuedReport } from './issued-reports.ts';
import { saveReport } from './save.ts';

/** `digest` is that of the draft which the analyst reviewed. */
export function runIssueReportJob(input: {
  workspace: string;
  request: ReportRequest;
  digest: string;
}): Promise<ActionResult<number>> {
  return withWorkspace(input.workspace, async (workspace) => {
    const draft = await draftReport(workspace, input.request);
    if (draft.digest !== input.digest)
      throw new Error('The report has changed since it was shown: read it again first');
    return issueReport(workspace, input.request.subject, draft);
  });
}

interface SaveReportInput {
  workspace: string;
  request: ReportRequest;
  /** An issued report, in place of the draft. */
  issuedId?: number;
  format: ReportFormat;
  path: string;
}

export function runSaveReportJob({
  workspace: directory,
  request,
  issuedId,
  format,
  path,
}: SaveReportInput): Promise<PrintRequest | null> {
  return withWorkspace(directory, async (workspace) => {
    assertReplaceable(path, `report-${format}`);
    const report = issuedId
      ? await readIssuedReport(workspace, issuedId)
      : (await draftReport(workspace, request)).report;
    return saveReport(report, format, path);
  });
}
