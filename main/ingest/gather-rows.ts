import {
  createEmptyBatch,
  Dictionary,
  type FlowBatch,
  type ListColumn,
  type TextColumn,
  type WindowCut,
} from '../shared/flows/batch.ts';

/** The (batch index, row) pairs that form a new batch, in output order. */
export class RowSelection {
  readonly batchIndexes: number[] = [];
  readonly rows: number[] = [];

  add(batchIndex: number, row: number): void {
    this.batchIndexes.push(batchIndex);
    this.rows.push(row);
  }

  static selectAll(batches: FlowBatch[]): RowSelection {
    const selection = new RowSelection();
    batches.forEach(({ length }, batchIndex) => {
      for (let row = 0; row < length; row++) selection.add(batchIndex, row);
    });
    return selection;
  }
}

function gatherNumbers(columns: (ArrayLike<number> | undefined)[], { batchIndexes, rows }: RowSelection): Float64Array {
  const numbers = new Float64Array(rows.length);
  for (let index = 0; index < rows.length; index++) {
    const column = columns[batchIndexes[index]];
    numbers[index] = column ? column[rows[index]] : NaN;
  }
  return numbers;
}

/** Codes are assigned in order of first appearance, so they do not depend on how rows were split into batches. */
function gatherTexts(columns: (TextColumn | undefined)[], { batchIndexes, rows }: RowSelection): TextColumn {
  const dictionary = new Dictionary();
  const newCodes = columns.map((column) => new Int32Array(column?.values.length ?? 0).fill(-1));
  const codes = new Int32Array(rows.length).fill(-1);
  for (let index = 0; index < rows.length; index++) {
    const column = columns[batchIndexes[index]];
    const code = column ? column.codes[rows[index]] : -1;
    if (!column || code < 0) continue;
    const batchCodes = newCodes[batchIndexes[index]];
    codes[index] =
      batchCodes[code] >= 0 ? batchCodes[code] : (batchCodes[code] = dictionary.encode(column.values[code]));
  }
  return { codes, values: dictionary.values };
}

function gatherLists(columns: (ListColumn | undefined)[], { batchIndexes, rows }: RowSelection): ListColumn {
  const offsets = new Uint32Array(rows.length + 1);
  for (let index = 0; index < rows.length; index++) {
    const sourceOffsets = columns[batchIndexes[index]]?.offsets;
    offsets[index + 1] =
      offsets[index] + (sourceOffsets ? sourceOffsets[rows[index] + 1] - sourceOffsets[rows[index]] : 0);
  }
  const values = new Float32Array(offsets[rows.length]);
  for (let index = 0; index < rows.length; index++) {
    const column = columns[batchIndexes[index]];
    if (!column) continue;
    for (
      let targetOffset = offsets[index], sourceOffset = column.offsets[rows[index]];
      targetOffset < offsets[index + 1];
      targetOffset++
    )
      values[targetOffset] = column.values[sourceOffset++];
  }
  return { offsets, values };
}

/** The index of each flow's first window, followed by the window count. Windows must be sorted by `flow_row`. */
function computeWindowOffsets({ length, numbers }: FlowBatch, flowCount: number): Uint32Array {
  const offsets = new Uint32Array(flowCount + 1);
  for (let window = 0; window < length; window++) offsets[Number(numbers.flow_row?.[window]) + 1]++;
  for (let row = 0; row < flowCount; row++) offsets[row + 1] += offsets[row];
  return offsets;
}

function gatherWindows(batches: FlowBatch[], cut: WindowCut, { batchIndexes, rows }: RowSelection): FlowBatch {
  const windows = batches.map((batch) => batch.windows?.[cut] ?? createEmptyBatch(0));
  const offsets = windows.map((batchWindows, batchIndex) =>
    computeWindowOffsets(batchWindows, batches[batchIndex].length),
  );
  const selection = new RowSelection();
  const flowRows: number[] = [];
  for (let index = 0; index < rows.length; index++) {
    const batchOffsets = offsets[batchIndexes[index]];
    for (let window = batchOffsets[rows[index]]; window < batchOffsets[rows[index] + 1]; window++) {
      selection.add(batchIndexes[index], window);
      flowRows.push(index);
    }
  }
  const gathered = gatherRows(windows, selection);
  gathered.numbers.flow_row = Float64Array.from(flowRows);
  return gathered;
}

/** Copies the selected rows and their windows into one batch, with the union of the batches' columns. */
export function gatherRows(batches: FlowBatch[], selection: RowSelection = RowSelection.selectAll(batches)): FlowBatch {
  const batch = createEmptyBatch(selection.rows.length);
  function gatherColumns<Column>(
    getColumns: (batch: FlowBatch) => Partial<Record<string, Column>>,
    gatherColumn: (columns: (Column | undefined)[], selection: RowSelection) => Column,
  ): void {
    const columnsByBatch = batches.map(getColumns);
    const names = new Set(columnsByBatch.flatMap((columns) => Object.keys(columns).filter((name) => columns[name])));
    for (const name of [...names].sort())
      getColumns(batch)[name] = gatherColumn(
        columnsByBatch.map((columns) => columns[name]),
        selection,
      );
  }
  gatherColumns(({ numbers }) => numbers, gatherNumbers);
  gatherColumns(({ texts }) => texts, gatherTexts);
  gatherColumns(({ lists }) => lists, gatherLists);
  const cuts = new Set(batches.flatMap(({ windows = {} }) => Object.keys(windows) as WindowCut[]));
  for (const cut of [...cuts].sort()) (batch.windows ??= {})[cut] = gatherWindows(batches, cut, selection);
  return batch;
}

export function selectRows(batch: FlowBatch, rows: number[]): FlowBatch {
  const selection = new RowSelection();
  for (const row of rows) selection.add(0, row);
  return gatherRows([batch], selection);
}

/** Returns `batch` with row `targetRows[i]` set to row `i` of `replacements`. Targets may extend past its end. */
export function replaceRows(batch: FlowBatch, replacements: FlowBatch, targetRows: number[]): FlowBatch {
  const selection = RowSelection.selectAll([batch]);
  targetRows.forEach((targetRow, row) => {
    selection.batchIndexes[targetRow] = 1;
    selection.rows[targetRow] = row;
  });
  return gatherRows([batch, replacements], selection);
}
