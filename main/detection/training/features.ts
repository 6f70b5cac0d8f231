import type { TableColumn } from '../../ingest/tables/column-plan.ts';
import type { Feature, Matrix } from '../../ml/learner.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { FEATURES } from '../../shared/flows/features.ts';
import { encodeByClassName, getColumnAsNumbers, getColumnAsText, groupSpellingVariants } from './labelled-table.ts';

/** A column that a model reads. */
export interface ModelInput extends Feature {
  key: string;
}

/** Rarer values of a text column count as missing. */
const MAX_CATEGORIES = 250;
const MAX_LISTED_MISSING = 6;
const TITLES = new Map(FEATURES.map(({ name, title }) => [name, title]));

/** Derived ratio features, which trees would need many splits to approximate. */
const RATIOS: [name: string, numerator: string, denominator: string][] = [
  ['Payload per packet', 'payload_rate', 'packet_rate'],
  ['Gaps in the flow', 'flow_duration', 'iat_mean'],
  ['Forward over backward gap', 'fwd_iat_mean', 'bwd_iat_mean'],
  ['Forward share of packets', 'iat_mean', 'fwd_iat_mean'],
  ['Backward share of packets', 'iat_mean', 'bwd_iat_mean'],
  ['Unevenness of gaps', 'iat_std', 'iat_mean'],
  ['Unevenness of forward gaps', 'fwd_iat_std', 'fwd_iat_mean'],
  ['Unevenness of backward gaps', 'bwd_iat_std', 'bwd_iat_mean'],
  ['Longest gap over mean gap', 'iat_max', 'iat_mean'],
  ['Longest gap over duration', 'iat_max', 'flow_duration'],
  ['Longest forward over longest backward gap', 'fwd_iat_max', 'bwd_iat_max'],
  ['Forward over backward payload', 'fwd_payload', 'bwd_payload'],
];

export function createModelInput(batch: FlowBatch, { header, key }: TableColumn): ModelInput {
  const texts = batch.texts[key];
  const categories =
    texts &&
    groupSpellingVariants(texts)
      .slice(0, MAX_CATEGORIES)
      .map(({ spellings }) => spellings[0]);
  return { key, name: TITLES.get(key) ?? header, categories };
}

function listRatioFeatures(inputs: ModelInput[]): { name: string; numerator: number; denominator: number }[] {
  const findInputIndex = (inputKey: string): number => inputs.findIndex(({ key }) => key === inputKey);
  const ratios = RATIOS.map(([name, numerator, denominator]) => ({
    name,
    numerator: findInputIndex(numerator),
    denominator: findInputIndex(denominator),
  }));
  return ratios.filter(({ numerator, denominator }) => numerator >= 0 && denominator >= 0);
}

/** Describes the columns of `buildFeatureMatrix`. */
export function listModelFeatures(inputs: ModelInput[]): Feature[] {
  return [...inputs, ...listRatioFeatures(inputs).map(({ name }) => ({ name }))];
}

/** Falls back to a case-insensitive match, for columns outside the catalogue. */
function findColumnKey({ numbers, texts }: FlowBatch, { key }: ModelInput): string | undefined {
  const keys = [...Object.keys(numbers), ...Object.keys(texts)];
  return keys.includes(key) ? key : keys.find((other) => other.toLowerCase() === key.toLowerCase());
}

/** Throws if the batch lacks any of the inputs. */
export function buildFeatureMatrix(batch: FlowBatch, inputs: ModelInput[]): Matrix {
  const missing: string[] = [];
  const columns = inputs.flatMap((input) => {
    const key = findColumnKey(batch, input);
    if (key === undefined) missing.push(input.name);
    if (key === undefined) return [];
    if (!input.categories) return [getColumnAsNumbers(batch, key)];
    return [
      new Float32Array(encodeByClassName(getColumnAsText(batch, key), input.categories)).map((code) =>
        code < 0 ? NaN : code,
      ),
    ];
  });
  if (missing.length > 0) {
    const names =
      missing.slice(0, MAX_LISTED_MISSING).join(', ') + (missing.length > MAX_LISTED_MISSING ? ' and more' : '');
    throw new Error(`the source lacks ${missing.length} of the model's ${inputs.length} features: ${names}`);
  }
  const quotients = listRatioFeatures(inputs).map(({ numerator, denominator }) =>
    columns[numerator].map((value, row) => (columns[denominator][row] === 0 ? 0 : value / columns[denominator][row])),
  );
  return { rowCount: batch.length, columns: [...columns, ...quotients] };
}
