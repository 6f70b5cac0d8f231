import { z } from 'zod';
import { matchAll, matchValue } from '../../shared/query/tree.ts';
import { listAlertFlowIds, readAlerts } from '../alerts/index.ts';
import { pathSchema, router, searchProcedure } from '../api/index.ts';
import { saveCasePacketsJob, savePacketsJob } from './jobs.ts';

export const packetsRouter = router({
  /** Saves the packets of case `caseId`, or else of the matching flows, restricted to `alertIds` if given. */
  save: searchProcedure
    .input(
      z.object({
        path: pathSchema,
        alertIds: z.array(z.int()).optional(),
        caseId: z.int().optional(),
        alsoTry: z.array(z.string()).optional(),
      }),
    )
    .mutation(({ ctx: { workspace, jobs, where: searchQuery }, input: { path, alertIds, caseId, alsoTry } }) => {
      const request = { workspace: workspace.directory, path, alsoTry };
      const options = { title: 'Save packets', queue: 'export' };
      if (caseId !== undefined) return jobs.start(saveCasePacketsJob, { ...request, caseId }, options).result;
      const flowIds =
        alertIds && readAlerts(workspace.db, alertIds).flatMap((alert) => listAlertFlowIds(workspace.db, alert));
      const where = flowIds ? matchAll(searchQuery, matchValue('id', flowIds)) : searchQuery;
      return jobs.start(savePacketsJob, { ...request, where }, options).result;
    }),
});
