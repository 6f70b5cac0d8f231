import { type ModelDefinition, SYNTHETIC_ORIGIN, type TrainingExample } from './model-definition.ts';

export interface PredictedExample extends TrainingExample {
  prediction: string;
}

const formatPercent = (count: number, totalCount: number) =>
  totalCount === 0 ? '–' : `${((100 * count) / totalCount).toFixed(1)}%`;
const formatMarkdownTable = (rows: (string | number)[][]) =>
  [rows[0], rows[0].map(() => '---'), ...rows.slice(1)].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

function formatScoreTable({ modelSpec, threshold }: ModelDefinition, predictions: PredictedExample[]) {
  const countMatches = (predicate: (row: PredictedExample) => boolean) => predictions.filter(predicate).length;
  const rows = modelSpec.classes.flatMap((name) => {
    const supportCount = countMatches(({ label }) => label === name);
    const correctCount = countMatches(({ label, prediction }) => label === name && prediction === name);
    const wrongCount = countMatches(
      ({ label, prediction }) => label === name && prediction !== name && prediction !== threshold.fallbackClass,
    );
    const predictedCount = countMatches(({ prediction }) => prediction === name);
    return supportCount === 0
      ? []
      : [
          [
            name,
            supportCount,
            formatPercent(correctCount, supportCount),
            formatPercent(wrongCount, supportCount),
            formatPercent(correctCount, predictedCount),
          ],
        ];
  });
  return formatMarkdownTable([['Class', 'Rows', 'Correct', 'Incorrect', 'Precision'], ...rows]);
}

export function formatModelCard(
  config: ModelDefinition,
  examples: TrainingExample[],
  validated: PredictedExample[],
  heldOut: PredictedExample[],
) {
  const { modelSpec, threshold } = config;
  const origins = [...Map.groupBy(examples, ({ origin }) => origin)];
  const scored = [...Map.groupBy(validated, ({ origin }) => origin)].filter(([origin]) => origin !== SYNTHETIC_ORIGIN);
  return [
    `# ${modelSpec.name}`,
    `${config.purpose} Boosted trees, rebuilt with this card by \`npm run models\`.`,
    `Features: ${modelSpec.features.map((name) => `\`${name}\``).join(', ')}.`,
    '## Data',
    config.data,
    formatMarkdownTable([
      ['Origin', 'Rows', 'Groups'],
      ...origins.map(([origin, rows]) => [origin, rows.length, new Set(rows.map(({ group }) => group)).size]),
    ]),
    '## Scores',
    `Each row is classified alone, without its host’s other flows. Under a probability of ${threshold.probability} the prediction is \`${threshold.fallbackClass}\`.`,
    ...scored.flatMap(([origin, rows]) => [`### Cross-validation by group: ${origin}`, formatScoreTable(config, rows)]),
    '### The lab’s held-out run',
    formatScoreTable(config, heldOut),
    '## Limits',
    config.limits.map((limit) => `- ${limit}`).join('\n'),
  ].join('\n\n');
}
