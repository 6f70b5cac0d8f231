import { addEvidence } from '../../../../main/features/cases/add-evidence.ts';
import type { CaseDestination } from '../../../../main/features/cases/citations.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { queryAlerts } from '../alerts/alert-helpers.ts';

/** Escalates all open alerts, or only those of `host`. */
export function escalateOpenAlerts(workspace: Workspace, destination: CaseDestination, host?: string) {
  return addEvidence(workspace, destination, {
    alertIds: queryAlerts(workspace, { status: 'open', host }).map(({ id }) => id),
  });
}

export function addQueryEvidence(workspace: Workspace, destination: CaseDestination, query: string) {
  return addEvidence(workspace, destination, { where: parseQuery(query), query });
}
