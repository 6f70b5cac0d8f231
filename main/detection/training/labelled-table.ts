import type { TableColumn } from '../../ingest/tables/column-plan.ts';
import { normalizeClassName } from '../../shared/api/classes.ts';
import {
  createTextColumn,
  type FlowBatch,
  getNumber,
  getText,
  type TextColumn,
  type WindowCut,
} from '../../shared/flows/batch.ts';

/** Flows with their labels, from files or from the workspace. */
export interface LabelledTable {
  /** Where the rows came from, for the model's card. */
  name: string;
  batch: FlowBatch;
  /** The columns to consider. The rest of the batch serves host context only. */
  columns: TableColumn[];
  /** How connections were split into rows; null for whole flows. Inferred from the columns if undefined. */
  cut?: WindowCut | null;
}

export interface EncodedLabels {
  /** Each class as the table most often spells it. */
  classes: string[];
  /** Each row's class, or -1 where it has none. */
  codes: Int32Array;
  /** The spellings of each class that had several. */
  mergedSpellings: string[][];
}

const MAX_CLASSES = 256;

export function getColumnAsText({ length, numbers, texts }: FlowBatch, key: string): TextColumn {
  return texts[key] ?? createTextColumn(Array.from({ length }, (_, row) => getNumber(numbers[key], row)?.toString()));
}

/** Values that are not finite numbers become NaN. */
export function getColumnAsNumbers({ length, numbers, texts }: FlowBatch, key: string): Float32Array {
  const values = numbers[key]
    ? new Float32Array(numbers[key])
    : Float32Array.from({ length }, (_, row) => Number(getText(texts[key], row) || NaN));
  for (let row = 0; row < length; row++) if (!Number.isFinite(values[row])) values[row] = NaN;
  return values;
}

/** Groups the distinct values by normalized name. Groups, and spellings within them, are in descending frequency. */
export function groupSpellingVariants({ codes, values }: TextColumn): { spellings: string[]; rows: number }[] {
  const counts = new Int32Array(values.length);
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) counts[codes[row]]++;
  const variants = new Map<string, { spellings: string[]; rows: number }>();
  for (const code of [...values.keys()].sort((a, b) => counts[b] - counts[a])) {
    const key = normalizeClassName(values[code]);
    if (counts[code] === 0 || key === '') continue;
    const variant = variants.get(key) ?? { spellings: [], rows: 0 };
    variants.set(key, { spellings: [...variant.spellings, values[code]], rows: variant.rows + counts[code] });
  }
  return [...variants.values()].sort((a, b) => b.rows - a.rows);
}

/** Each row's index in `names`, ignoring spelling variants, or -1. */
export function encodeByClassName({ codes, values }: TextColumn, names: string[]): Int32Array {
  const indexByName = new Map(names.map((name, index) => [normalizeClassName(name), index]));
  const recoded = values.map((value) => indexByName.get(normalizeClassName(value)) ?? -1);
  return codes.map((code) => (code < 0 ? -1 : recoded[code]));
}

export function encodeLabels(batch: FlowBatch, { header, key }: TableColumn): EncodedLabels {
  const column = getColumnAsText(batch, key);
  const variants = groupSpellingVariants(column).map(({ spellings }) => spellings);
  if (variants.length > MAX_CLASSES) {
    throw new Error(
      `${header} has ${variants.length} different values, and a model tells apart at most ${MAX_CLASSES}`,
    );
  }
  const classes = variants.map(([commonest]) => commonest).sort();
  return {
    classes,
    codes: encodeByClassName(column, classes),
    mergedSpellings: variants.filter((spellings) => spellings.length > 1),
  };
}
