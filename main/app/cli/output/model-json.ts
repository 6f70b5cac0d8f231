// The JSON output of the model commands. The keys of these object literals are a released format.
import type { ComparedModel } from '../../../detection/training/compare.ts';
import type { ModelCard, StageCard } from '../../../detection/training/model.ts';
import type { CurvePoint } from '../../../detection/training/simulate.ts';
import type { GroupCvScores } from '../../../detection/training/validate.ts';
import type { ClassScores, Scores } from '../../../ml/evaluation/scores.ts';

/** For dictionaries whose keys are data: hyperparameter names. */
function toSnakeCaseKeys(dictionary: Record<string, unknown>): object {
  const toSnakeCase = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(dictionary).map(([key, value]) => [toSnakeCase(key), value]));
}

function encodeClassScores(scores: ClassScores): object {
  const { curves } = scores;
  return {
    name: scores.name,
    rows: scores.rowCount,
    precision: scores.precision,
    recall: scores.recall,
    f1: scores.f1,
    kappa: scores.kappa,
    false_positive_rate: scores.falsePositiveRate,
    false_negative_rate: scores.falseNegativeRate,
    curves: curves && {
      auc: curves.auc,
      average_precision: curves.averagePrecision,
      roc: curves.roc,
      precision_recall: curves.precisionRecall,
    },
  };
}

/** The fields of `GroupCvScores` are omitted if `scores` lacks them. */
export function encodeScores(scores: Scores & Partial<GroupCvScores>): object {
  return {
    rows: scores.rowCount,
    accuracy: scores.accuracy,
    macro_precision: scores.macroPrecision,
    macro_recall: scores.macroRecall,
    macro_f1: scores.macroF1,
    kappa: scores.kappa,
    auc: scores.auc,
    mse: scores.mse,
    detection: scores.detection && { ...encodeClassScores(scores.detection), accuracy: scores.detection.accuracy },
    classes: scores.classes.map(encodeClassScores),
    confusion: scores.confusion,
    folds: scores.folds,
    spread: scores.standardDeviation,
    accuracy_per_group: scores.accuracyPerGroup,
    unicast_accuracy: scores.unicastAccuracy,
  };
}

function encodeStageCard(card: StageCard): object {
  return {
    target: card.target,
    classes: card.classes.map((labelClass) => ({ name: labelClass.name, rows: labelClass.rowCount })),
    merged: card.mergedSpellings,
    unlabelled: card.unlabelledCount,
    uses_host_context: card.usesHostContext,
    pools_by: card.poolsBy,
    unseen: card.groupCvScores && encodeScores(card.groupCvScores),
    random: card.randomSplitScores && encodeScores(card.randomSplitScores),
    importance: card.importance?.map((entry) => ({ feature: entry.feature, share: entry.fraction })) ?? null,
    epochs: card.epochs.map((metrics) => ({
      epoch: metrics.epoch,
      loss: metrics.loss,
      accuracy: metrics.accuracy,
      validation_loss: metrics.validationLoss,
      validation_accuracy: metrics.validationAccuracy,
    })),
  };
}

export function encodeModelCard(card: ModelCard): object {
  return {
    kind: card.kind,
    title: card.title,
    settings: toSnakeCaseKeys(card.settings),
    seed: card.seed,
    source: card.source,
    rows: card.rowCount,
    features: card.features,
    left_out: card.excludedFeatures.map((entry) => ({ reason: entry.reason, columns: entry.columns })),
    grouped_by: card.groupedBy,
    holds_rows: card.containsTrainingRows,
    stages: card.stages.map(encodeStageCard),
  };
}

export function encodeComparedModel(model: ComparedModel, groupedBy: string): object {
  return {
    kind: model.kind,
    seconds: model.seconds,
    p_value: model.pValue,
    split: model.groupCvScores ? `unseen ${groupedBy}` : 'random',
    ...encodeScores(model.rankingScores),
    random: model.groupCvScores && model.randomSplitScores && encodeScores(model.randomSplitScores),
  };
}

export function encodeCurvePoint(point: CurvePoint): object {
  return {
    strategy: point.strategy,
    labels: point.labelCount,
    accuracy: point.accuracy,
    macro_f1: point.macroF1,
    classes_found: point.classesFound,
  };
}
