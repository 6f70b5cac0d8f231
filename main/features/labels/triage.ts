import { setImmediate } from 'node:timers/promises';
import { mapClassesToVerdicts } from '../../detection/training/class-mappings.ts';
import { normalizeClassName } from '../../shared/api/classes.ts';
import type { LabelClass, LabelTask } from '../../shared/api/labels.ts';
import { type Verdict, VERDICT_CLASS_NAMES } from '../../shared/flows/verdicts.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { reconcileAlerts } from '../alerts/index.ts';
import { insertLabels } from './answer.ts';
import { getTrainingClassName, listLabelClasses } from './classes.ts';
import { saveSnapshots } from './snapshots.ts';

/** An alert may have thousands of flows, of which the analyst saw the first few. A bulk decision is weaker evidence. */
const FLOWS_PER_ALERT = { single: 10, inBulk: 2 };
/** One bulk decision labels a deterministic sample of at most this many alerts of each verdict. */
const MAX_SAMPLED_ALERTS = 250;
const DECISIONS_PER_TRANSACTION = 100;

interface Decision {
  alertId: number;
  verdict: Verdict;
  /** Null if the alert was closed as false. */
  service: string | null;
  analyst: string;
  at: number;
  inBulk: number;
}

/** Whether the alert's closure has no labels yet. */
const IS_UNLABELLED = 'NOT EXISTS (SELECT 1 FROM labels WHERE alert_id = alerts.id AND at = closed_at)';

function listUnlabelledDecisions(db: Database): Decision[] {
  return db
    .prepare<[], Decision>(
      `WITH ranked AS (
         SELECT id, row_number() OVER (PARTITION BY closed_at, verdict ORDER BY id * 2654435761 % 4294967296) AS rank
         FROM alerts WHERE resolution IN ('confirmed', 'authorised') OR (resolution = 'false' AND NOT closed_in_bulk))
       SELECT id AS alertId, iif(resolution = 'false', 'benign', verdict) AS verdict,
         iif(resolution = 'false', NULL, service) AS service, closed_by AS analyst, closed_at AS at, closed_in_bulk AS inBulk
       FROM ranked CROSS JOIN alerts USING (id) WHERE rank <= ${MAX_SAMPLED_ALERTS} AND ${IS_UNLABELLED}`,
    )
    .all();
}

/** Whether a model that predicts `labelClass` raises alerts with this `service`. */
function matchesService(labelClass: LabelClass, service: string | null): boolean {
  const predicted = mapClassesToVerdicts(['Benign', getTrainingClassName(labelClass)]).at(-1)?.service;
  return Boolean(service && predicted && normalizeClassName(predicted) === normalizeClassName(service));
}

/**
 * Returns a function that chooses the class for a flow of a decided alert. In order: the custom class that the alert
 * names, a custom class of the same verdict that the flow already has, and the verdict's class.
 */
function createClassResolver(
  db: Database,
): (decision: Decision, snapshotId: number) => { task: LabelTask; class: string } {
  const customClasses = (['traffic', 'attack'] as const).flatMap((task) =>
    listLabelClasses(db, task).flatMap((labelClass) => (labelClass.isCustom ? { ...labelClass, task } : [])),
  );
  const hasLabel = db.prepare(
    `SELECT 1 FROM labels WHERE copy_id = ? AND task = 'traffic' AND class = ? AND NOT replaced AND how != 'triage'`,
  );
  return ({ verdict, service }, snapshotId) => {
    const candidates = customClasses.filter((labelClass) => labelClass.verdict === verdict);
    const match =
      candidates.find((labelClass) => matchesService(labelClass, service)) ??
      candidates.find(({ task, name }) => task === 'traffic' && hasLabel.get(snapshotId, name));
    return { task: match?.task ?? 'traffic', class: match?.name ?? VERDICT_CLASS_NAMES[verdict] };
  };
}

async function labelDecisions({ db, flows }: Workspace, decisions: Decision[]): Promise<void> {
  const firstFlows = db.prepare<[number, number], number>(
    'SELECT flow_id FROM alert_flows WHERE alert_id = ? ORDER BY severity DESC, score DESC, bytes DESC, flow_id LIMIT ?',
  );
  const listFlowIds = ({ alertId, inBulk }: Decision): number[] =>
    firstFlows.pluck().all(alertId, inBulk ? FLOWS_PER_ALERT.inBulk : FLOWS_PER_ALERT.single);
  const found = new Map((await flows.byId(decisions.flatMap(listFlowIds))).map((flow) => [flow.id, flow]));
  const isPending = db.prepare(`SELECT 1 FROM alerts WHERE id = ? AND closed_at = ? AND ${IS_UNLABELLED}`);
  runTransaction(db, () => {
    const resolveClass = createClassResolver(db);
    // Another process may have labelled or reopened an alert while the flows were read.
    for (const decision of decisions.filter(({ alertId, at }) => isPending.get(alertId, at))) {
      const shown = listFlowIds(decision).flatMap((id) => found.get(id) ?? []);
      const label = { ...decision, answer: 'label', how: 'triage' } as const;
      insertLabels(
        db,
        saveSnapshots(db, shown).map((snapshotId) => ({ ...label, snapshotId, ...resolveClass(decision, snapshotId) })),
      );
    }
  });
}

/** Turns the triage decisions made since the last call into labels. Yields to the event loop between transactions. */
export async function labelTriageDecisions(workspace: Workspace): Promise<void> {
  await setImmediate();
  reconcileAlerts(workspace.db);
  const decisions = listUnlabelledDecisions(workspace.db);
  while (decisions.length > 0) {
    await labelDecisions(workspace, decisions.splice(0, DECISIONS_PER_TRANSACTION));
    await setImmediate();
  }
}

/** Call it before deleting alerts, or the labels of reopened alerts would become active again. */
export function deleteInvalidatedLabels(db: Database): void {
  db.prepare('DELETE FROM labels WHERE id IN lapsed_labels').run();
}
