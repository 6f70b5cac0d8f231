import { selectMatrixRows } from '../../ml/dataset.ts';
import { explainPrediction } from '../../ml/explain.ts';
import type { Explanation, Feature, Matrix } from '../../ml/learner.ts';
import { generateContextChunks } from './context/context-features.ts';
import { CONTEXT_FEATURES } from './context/host-time-slots.ts';
import { getContextTraffic, type Stage, type StageInput } from './stage.ts';

const SHOWN_FEATURES = 3;

function formatFeatureValue({ categories }: Feature, value: number): string {
  if (Number.isNaN(value)) return 'none';
  return categories?.[value] ?? value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

function formatExplanation(
  explanation: Explanation,
  features: Feature[],
  values: number[],
  className: string,
  label: number,
): string {
  if (explanation.type === 'rules')
    return explanation.rules.length > 0 ? `Its strongest rule: ${explanation.rules[0].text}.` : '';
  if (explanation.type === 'neighbours') {
    const agreeing = explanation.neighbours.filter((neighbour) => neighbour.label === label).length;
    return `${agreeing} of the ${explanation.neighbours.length} nearest labelled flows are ${className}.`;
  }
  const leading = explanation.features.filter(({ amount }) => amount > 0).slice(0, SHOWN_FEATURES);
  const parts = leading.map(
    ({ feature }) => `${features[feature].name} (${formatFeatureValue(features[feature], values[feature])})`,
  );
  return parts.length > 0 ? `It rests most on: ${parts.join('; ')}.` : '';
}

/** For each row in `labels`, a sentence on the features that contributed most to that class. */
export async function describeFeatureContributions(
  stage: Stage,
  features: Feature[],
  flows: StageInput,
  labels: Map<number, number>,
): Promise<Map<number, string>> {
  const sentences = new Map<number, string>();
  const allFeatures = [...features, ...CONTEXT_FEATURES];
  const explainRows = async (classifier: Stage['flowClassifier'], x: Matrix, rows: Iterable<number>): Promise<void> => {
    for (const [index, row] of [...rows].entries()) {
      const label = labels.get(row) ?? 0;
      const values = x.columns.map((column) => column[index]);
      sentences.set(
        row,
        formatExplanation(
          await explainPrediction(classifier, x, index, label),
          allFeatures,
          values,
          stage.classes[label],
          label,
        ),
      );
    }
  };
  const traffic = getContextTraffic(stage, flows);
  if (stage.contextClassifier && traffic) {
    for (const { rows, x } of generateContextChunks(flows.x, traffic, (row) => labels.has(row)))
      await explainRows(stage.contextClassifier.classifier, x, rows);
  }
  const rest = [...labels.keys()].filter((row) => !sentences.has(row));
  await explainRows(stage.flowClassifier, selectMatrixRows(flows.x, rest), rest);
  return sentences;
}
