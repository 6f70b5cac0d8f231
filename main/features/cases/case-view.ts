import type { Context } from '../api/index.ts';
import { addEvidence } from './add-evidence.ts';
import { readCaseOutline } from './case-details.ts';
import { findRelatedCases } from './case-search.ts';
import type { CaseDestination, Evidence } from './citations.ts';
import { readFlaggedServices } from './cited-flows.ts';
import { addEvidenceJob } from './jobs.ts';
import { compareAttribution } from './update-attribution.ts';

/** More flows are copied in a job, so that the workspace process stays responsive. */
const MAX_COPIED_AT_ONCE = 2000;
const MAX_SHOWN = 2000;
const MAX_LISTED_HOSTS = 50;

export function addEvidenceInlineOrAsJob(
  { workspace, jobs }: Context,
  destination: CaseDestination,
  evidence: Evidence,
  flowCount: number,
): ReturnType<typeof addEvidence> {
  if (flowCount <= MAX_COPIED_AT_ONCE) return addEvidence(workspace, destination, evidence);
  const input = { workspace: workspace.directory, destination, evidence };
  return jobs.start(addEvidenceJob, input, { title: 'Copy flows to a case', queue: 'export' }).result;
}

type CaseView = Awaited<ReturnType<typeof readCaseOutline>> & {
  attributionChanges: Awaited<ReturnType<typeof compareAttribution>>['changes'];
  attributionChangeCount: number;
  observableCount: number;
  hostCount: number;
  services: ReturnType<typeof readFlaggedServices>;
  related: ReturnType<typeof findRelatedCases>;
};

/** A case as its screen shows it, with long lists truncated. */
export async function readCaseView(workspace: Context['workspace'], id: number): Promise<CaseView> {
  const { observables, hosts, ...outline } = await readCaseOutline(workspace, id);
  const localHosts = hosts.filter(({ role }) => role === 'host');
  const { changes } = await compareAttribution(workspace, id, observables);
  return {
    ...outline,
    attributionChanges: changes.slice(0, MAX_SHOWN),
    attributionChangeCount: changes.length,
    // Observables that an analyst added or annotated are never truncated.
    observables: observables.filter(({ flows, note }, index) => index < MAX_SHOWN || flows === 0 || note),
    observableCount: observables.length,
    hosts: localHosts.slice(0, MAX_LISTED_HOSTS),
    hostCount: localHosts.length,
    services: readFlaggedServices(workspace.db, id),
    related: findRelatedCases(workspace.db, id, observables),
  };
}
