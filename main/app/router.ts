import type { inferRouterInputs, inferRouterOutputs } from '@trpc/server';
import { createAlertsRouter } from '../features/alerts/router.ts';
import { suppressionsRouter } from '../features/alerts/suppressions/router.ts';
import { router } from '../features/api/trpc.ts';
import { backupsRouter } from '../features/backup/router.ts';
import { casesRouter } from '../features/cases/router.ts';
import { clusterRouter } from '../features/cluster/router.ts';
import { packetsRouter } from '../features/exports/packets-router.ts';
import { caseFilesRouter } from '../features/exports/router.ts';
import { feedsRouter } from '../features/feeds/router.ts';
import { forwardingRouter } from '../features/forwarding/router.ts';
import { historyRouter } from '../features/history/router.ts';
import { createHostsRouter } from '../features/hosts/router.ts';
import { queriesRouter } from '../features/hunt/queries-router.ts';
import { flowsRouter } from '../features/hunt/router.ts';
import { imageClassificationRouter } from '../features/images/classification-router.ts';
import { imagesRouter } from '../features/images/router.ts';
import { labellingRouter } from '../features/labelling/router.ts';
import { labelsRouter } from '../features/labels/router.ts';
import { labelTriageDecisions } from '../features/labels/triage.ts';
import { modelsRouter } from '../features/models/router.ts';
import { trainingRouter } from '../features/models/training-router.ts';
import { overviewRouter } from '../features/overview/router.ts';
import { retainMentionedNames } from '../features/reports/pseudonyms/retained-names.ts';
import { reportsRouter } from '../features/reports/router.ts';
import { relaysRouter } from '../features/scoring/relays-router.ts';
import { settingsRouter } from '../features/settings/router.ts';
import { mappingsRouter } from '../features/sources/mappings-router.ts';
import { sourcesRouter } from '../features/sources/router.ts';
import { jobsRouter } from './jobs-router.ts';

/** The one API of the window and the browser. Inputs are validated; inputs and outputs are JSON. */
export const appRouter = router({
  // The analyst does not wait for the labels, and whatever reads them retries after a failure.
  alerts: createAlertsRouter((workspace) => void labelTriageDecisions(workspace).catch(() => {})),
  backups: backupsRouter,
  cases: casesRouter,
  caseFiles: caseFilesRouter,
  cluster: clusterRouter,
  feeds: feedsRouter,
  flows: flowsRouter,
  forwarding: forwardingRouter,
  history: historyRouter,
  images: imagesRouter,
  imageClassification: imageClassificationRouter,
  jobs: jobsRouter,
  hosts: createHostsRouter(retainMentionedNames),
  packets: packetsRouter,
  queries: queriesRouter,
  labels: labelsRouter,
  labelling: labellingRouter,
  mappings: mappingsRouter,
  models: modelsRouter,
  overview: overviewRouter,
  relays: relaysRouter,
  reports: reportsRouter,
  settings: settingsRouter,
  sources: sourcesRouter,
  suppressions: suppressionsRouter,
  training: trainingRouter,
});

export type AppRouter = typeof appRouter;
export type Inputs = inferRouterInputs<AppRouter>;
export type Outputs = inferRouterOutputs<AppRouter>;
