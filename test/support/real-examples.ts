import { readLabelledTables } from '../../main/detection/training/read-labelled.ts';
import { type Examples, selectExampleRows } from '../../main/detection/training/stage.ts';
import { buildTrainingSet } from '../../main/detection/training/training-set.ts';
import { createIndexRange } from '../../main/ml/dataset.ts';
import { createStratifiedSplit } from '../../main/ml/folds.ts';
import { getRealDataPath } from './real-data.ts';

/** The classes of the ANFIS study. */
export const SIX_CLASSES = ['Normal', 'Fuzzers', 'Generic', 'Reconnaissance', 'Exploits', 'DoS'];

/**
 * Loads a public table after the leakage check. The first `ownColumns` features are the file's; the rest are derived.
 */
export async function loadRealExamples(name: string, target: string, classes?: string[]) {
  const table = await readLabelledTables([getRealDataPath(`flows/${name}.csv.gz`)], { textColumns: [target] });
  const trainingSet = buildTrainingSet(table, { target });
  const examples = { ...trainingSet.target.examples, groups: undefined };
  const rows = createIndexRange(examples.x.rowCount).filter(
    (row) => classes?.includes(examples.classes[examples.y[row]]) ?? true,
  );
  return { data: selectExampleRows(examples, rows), ownColumns: trainingSet.inputs.length };
}

export function splitSeventyThirty(data: Examples, seed: number) {
  const { train, test } = createStratifiedSplit(data, 0.3, seed);
  return [selectExampleRows(data, train), selectExampleRows(data, test)];
}
