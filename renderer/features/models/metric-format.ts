import type { Scores } from '../../../main/ml/evaluation/scores.ts';
import { formatPercent } from '../../../main/shared/format/format.ts';

type MetricValue = number | null | undefined;

export function formatMetricPercent(fraction: MetricValue): string {
  return fraction == null ? '–' : formatPercent(fraction, 1);
}

export function formatMetricDecimal(value: MetricValue): string {
  return value?.toFixed(3) ?? '–';
}

/** A formatter for each overall metric, by title. */
export const METRIC_FORMATTERS: Record<string, (scores: Scores) => string> = {
  Accuracy: ({ accuracy }) => formatMetricPercent(accuracy),
  Precision: ({ macroPrecision }) => formatMetricPercent(macroPrecision),
  Recall: ({ macroRecall }) => formatMetricPercent(macroRecall),
  F1: ({ macroF1 }) => formatMetricDecimal(macroF1),
  Kappa: ({ kappa }) => formatMetricDecimal(kappa),
  AUC: ({ auc }) => formatMetricDecimal(auc),
  MSE: ({ mse }) => formatMetricDecimal(mse),
};
