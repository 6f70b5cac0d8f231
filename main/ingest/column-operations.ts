import {
  createEmptyBatch,
  createListColumn,
  Dictionary,
  type FlowBatch,
  getList,
  type TextColumn,
} from '../shared/flows/batch.ts';

export interface TextDictionary {
  values: string[];
  encode(text: string | null): number;
}

/** A dictionary that does not deduplicate, for mostly unique values such as ids. */
export function createAppendOnlyDictionary(): TextDictionary {
  const values: string[] = [];
  return { values, encode: (text) => (text === null ? -1 : values.push(text) - 1) };
}

/** Maps a text column. `transform` is called once for each distinct value. */
export function mapTexts({ codes, values }: TextColumn, transform: (text: string) => string | null): TextColumn {
  const dictionary = new Dictionary();
  const newCodes = values.map((text) => dictionary.encode(transform(text)));
  const mappedCodes = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) mappedCodes[row] = codes[row] < 0 ? -1 : newCodes[codes[row]];
  return { codes: mappedCodes, values: dictionary.values };
}

export function parseTextColumn({ codes, values }: TextColumn, parse: (text: string) => number): Float64Array {
  const parsedValues = Float64Array.from(values.map((text) => parse(text)));
  const numbers = new Float64Array(codes.length);
  for (let row = 0; row < codes.length; row++) numbers[row] = codes[row] < 0 ? NaN : parsedValues[codes[row]];
  return numbers;
}

/** Returns `first`, with its missing values taken from `second`. */
export function mergeTexts(first?: TextColumn, second?: TextColumn): TextColumn | undefined {
  if (!first || !second) return first ?? second;
  const getSecondCode = (row: number): number => (second.codes[row] < 0 ? -1 : second.codes[row] + first.values.length);
  const codes = first.codes.map((code, row) => (code < 0 ? getSecondCode(row) : code));
  return mapTexts({ codes, values: first.values.concat(second.values) }, (text) => text);
}

export function createConstantTextColumn(length: number, text: string | undefined): TextColumn | undefined {
  return text === undefined ? undefined : { codes: new Int32Array(length), values: [text] };
}

export function filterRows(batch: FlowBatch, predicate: (row: number) => boolean): FlowBatch {
  const rows = Array.from({ length: batch.length }, (_, row) => row).filter(predicate);
  const filtered = createEmptyBatch(rows.length);
  const copyRows = <Values extends Float64Array | Int32Array>(source: ArrayLike<number>, target: Values): Values => {
    for (let index = 0; index < rows.length; index++) target[index] = source[rows[index]];
    return target;
  };
  for (const [name, column] of Object.entries(batch.numbers)) {
    if (column) filtered.numbers[name] = copyRows(column, new Float64Array(rows.length));
  }
  for (const [name, column] of Object.entries(batch.texts)) {
    if (column)
      filtered.texts[name] = { codes: copyRows(column.codes, new Int32Array(rows.length)), values: column.values };
  }
  for (const [name, column] of Object.entries(batch.lists)) {
    filtered.lists[name] = createListColumn(rows.map((row) => getList(column, row) ?? []));
  }
  return filtered;
}

export function clearRow({ numbers, texts }: FlowBatch, row: number): void {
  for (const column of Object.values(numbers)) if (column) column[row] = NaN;
  for (const column of Object.values(texts)) if (column) column.codes[row] = -1;
}

/** Concatenates the number and text columns. To limit memory, it removes each number column from `batches`. */
export function concatBatches(batches: FlowBatch[]): FlowBatch {
  if (batches.length === 1) return batches[0];
  const result = createEmptyBatch(batches.reduce((length, batch) => length + batch.length, 0));
  const forEachBatch = (copy: (batch: FlowBatch, rowOffset: number) => void): void => {
    batches.reduce((rowOffset, batch) => (copy(batch, rowOffset), rowOffset + batch.length), 0);
  };
  for (const name of new Set(batches.flatMap(({ numbers }) => Object.keys(numbers)))) {
    const joined = (result.numbers[name] = new Float64Array(result.length).fill(NaN));
    forEachBatch(({ numbers }, rowOffset) => {
      joined.set(numbers[name] ?? [], rowOffset);
      numbers[name] = undefined;
    });
  }
  for (const name of new Set(batches.flatMap(({ texts }) => Object.keys(texts).filter((key) => texts[key])))) {
    const dictionary = new Dictionary();
    const codes = new Int32Array(result.length).fill(-1);
    forEachBatch(({ texts }, rowOffset) => {
      const newCodes = texts[name]?.values.map((text) => dictionary.encode(text)) ?? [];
      codes.set(texts[name]?.codes.map((code) => (code < 0 ? -1 : newCodes[code])) ?? [], rowOffset);
    });
    result.texts[name] = { codes, values: dictionary.values };
  }
  return result;
}
