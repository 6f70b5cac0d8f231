import { core } from './001-core.ts';
import { sources } from './002-sources.ts';
import { alerts } from './003-alerts.ts';
import { mappings } from './004-mappings.ts';
import { hunting } from './005-hunting.ts';
import { cases } from './006-cases.ts';
import { models } from './007-models.ts';
import { labels } from './008-labels.ts';
import { reports } from './009-reports.ts';
import { forwarding } from './010-forwarding.ts';
import { cluster } from './011-cluster.ts';
import { feeds } from './012-feeds.ts';
import { images } from './013-images.ts';
import { relativePaths } from './014-relative-paths.ts';
import { caseAttribution } from './015-case-attribution.ts';
import { alertMembership } from './016-alert-membership.ts';
import { reportState } from './017-report-state.ts';
import { savedQueryRange } from './018-saved-query-range.ts';
import { suppressionTimeZone } from './019-suppression-time-zone.ts';
import { flowRecords } from './020-flow-records.ts';

/** The schema, as SQL scripts. A workspace's version is how many of them it has had, so add only at the end. */
export const MIGRATIONS: string[] = [
  core,
  sources,
  alerts,
  mappings,
  hunting,
  cases,
  models,
  labels,
  reports,
  forwarding,
  cluster,
  feeds,
  images,
  relativePaths,
  caseAttribution,
  alertMembership,
  reportState,
  savedQueryRange,
  suppressionTimeZone,
  flowRecords,
  // The next migration goes above this line.
];
