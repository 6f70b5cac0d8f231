import type { JobContext } from '../../platform/job-context.ts';
import { assertReplaceable } from '../../platform/output-file.ts';
import type { CaseFormat } from '../../shared/api/cases.ts';
import type { ActionResult } from '../../storage/actions.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { exportCase } from './export-case.ts';
import { importCase } from './import-case-archive.ts';

export function runCaseExport(input: {
  workspace: string;
  id: number;
  format: CaseFormat;
  path: string;
}): Promise<string | null> {
  return withWorkspace(input.workspace, (workspace) => {
    assertReplaceable(input.path, `case-${input.format}`);
    return exportCase(workspace, input.id, input.format, input.path);
  });
}

export function runCaseImport(
  input: { workspace: string; path: string },
  jobContext: JobContext,
): Promise<ActionResult<number>> {
  return withWorkspace(input.workspace, (workspace) => importCase(workspace, input.path, undefined, jobContext));
}
