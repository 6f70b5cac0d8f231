/** NaN is a missing value. */
export type NumberColumn = Float64Array | Float32Array;

/** Row `i` holds `values[codes[i]]`; a code of -1 is a missing value. */
export interface TextColumn {
  codes: Int32Array;
  values: string[];
}

/** Row `i` holds `values` from `offsets[i]` up to `offsets[i + 1]`. */
export interface ListColumn {
  offsets: Uint32Array;
  values: Float32Array;
}

/** How connections are split into windows: every 10 s as in ISCXTor2016, or by CICFlowMeter's rules. */
export type WindowCut = '10s' | 'cicflowmeter';

/** The columns of a window besides its statistics. `reversed` is 1 if its forward side is its flow's destination. */
export const WINDOW_COLUMNS = ['flow_row', 'start', 'reversed'];

/** Flows as columns, named in `columns.ts` and `features.ts`. A column that the source lacks is absent. */
export interface FlowBatch {
  length: number;
  numbers: Partial<Record<string, NumberColumn>>;
  texts: Partial<Record<string, TextColumn>>;
  lists: Partial<Record<string, ListColumn>>;
  /** Windows of these flows, from the packet meter. Each window's `flow_row` is its flow's row in this batch. */
  windows?: Partial<Record<WindowCut, FlowBatch>>;
}

export function createEmptyBatch(length: number): FlowBatch {
  return { length, numbers: {}, texts: {}, lists: {} };
}

/** The distinct buffers of all columns, for transfer to another thread. */
export function getBatchBuffers({ numbers, texts, lists, windows = {} }: FlowBatch): ArrayBuffer[] {
  const arrays = [
    ...Object.values(numbers),
    ...Object.values(texts).map((column) => column?.codes),
    ...Object.values(lists).flatMap((column) => [column?.offsets, column?.values]),
  ];
  const buffers = new Set(arrays.flatMap((array) => (array ? [array.buffer as ArrayBuffer] : [])));
  return [...buffers, ...Object.values(windows).flatMap(getBatchBuffers)];
}

export function getNumber(column: NumberColumn | undefined, row: number): number | null {
  return column && !Number.isNaN(column[row]) ? column[row] : null;
}

export function getText(column: TextColumn | undefined, row: number): string | null {
  return column && column.codes[row] >= 0 ? column.values[column.codes[row]] : null;
}

export function getList(column: ListColumn | undefined, row: number): Float32Array | null {
  return column ? column.values.subarray(column.offsets[row], column.offsets[row + 1]) : null;
}

/** Dictionary encoder: assigns each distinct string a code, in order of first appearance. */
export class Dictionary {
  readonly values: string[] = [];
  readonly #codes = new Map<string, number>();

  encode(text: string | null | undefined): number {
    if (text == null) return -1;
    let code = this.#codes.get(text);
    if (code === undefined) this.#codes.set(text, (code = this.values.push(text) - 1));
    return code;
  }
}

export function createTextColumn(texts: ArrayLike<string | null | undefined>): TextColumn {
  const dictionary = new Dictionary();
  const codes = new Int32Array(texts.length);
  for (let row = 0; row < codes.length; row++) codes[row] = dictionary.encode(texts[row]);
  return { codes, values: dictionary.values };
}

export function createListColumn(lists: ArrayLike<number>[]): ListColumn {
  const offsets = new Uint32Array(lists.length + 1);
  lists.forEach((list, row) => (offsets[row + 1] = offsets[row] + list.length));
  const values = new Float32Array(offsets[lists.length]);
  lists.forEach((list, row) => values.set(list, offsets[row]));
  return { offsets, values };
}
