import { normalizeClassName } from '../../shared/api/classes.ts';
import type { LabelClass, LabelTask } from '../../shared/api/labels.ts';
import { VERDICT_CLASS_NAMES } from '../../shared/flows/verdicts.ts';
import type { Database } from '../../storage/database.ts';
import { getTrainingClassName, listLabelClasses } from '../labels/index.ts';

/** An outcome is detection's result for one flow and task, normalized for comparison with a label. */
export const NO_OUTCOME = '';

export function getFlowOutcome(task: LabelTask, { verdict, service, category }: Record<string, unknown>): string {
  if (task === 'category') return category && category !== 'unknown' ? String(category) : NO_OUTCOME;
  if (task === 'attack') return verdict === 'attack' ? normalizeClassName(String(service)) : NO_OUTCOME;
  return verdict && verdict !== 'benign' ? String(verdict) : NO_OUTCOME;
}

function getExpectedOutcome(task: LabelTask, labelClass: LabelClass): string {
  // Detection never outputs a custom category.
  const category = labelClass.isCustom ? null : normalizeClassName(labelClass.name);
  return getFlowOutcome(task, { verdict: labelClass.verdict, service: getTrainingClassName(labelClass), category });
}

/** For each class, the outcome that agrees with it, and that outcome's name. */
export function getExpectedOutcomes(db: Database, task: LabelTask): Map<string, { outcome: string; title: string }> {
  return new Map(
    listLabelClasses(db, task).map((labelClass) => {
      const title =
        task === 'traffic' && labelClass.verdict ? VERDICT_CLASS_NAMES[labelClass.verdict] : labelClass.name;
      return [labelClass.name, { outcome: getExpectedOutcome(task, labelClass), title }];
    }),
  );
}
