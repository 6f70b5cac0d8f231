import { LRUCache } from 'lru-cache';
import { gatherRows, RowSelection, selectRows } from '../../../ingest/gather-rows.ts';
import { KEY_COLUMNS } from '../../../ingest/reconcile/conversations.ts';
import type { FlowBatch } from '../../../shared/flows/batch.ts';
import type { ResolvePath } from '../../../storage/duckdb/segment-catalog.ts';
import { readFlowFiles, readWholeFlows } from '../../../storage/duckdb/segment-files.ts';
import type { FlowFiles } from '../../../storage/segments.ts';

const CACHED_FLOWS = 1 << 17;

export interface RowLocation {
  file: FlowFiles;
  row: number;
}

/** Reads staged and stored flow files, and caches the latest. */
export class FlowFileReader {
  readonly #resolvePath: ResolvePath;
  readonly #cache = new LRUCache<string, FlowBatch>({ maxSize: CACHED_FLOWS, sizeCalculation: ({ length }) => length });

  constructor(resolvePath: ResolvePath) {
    this.#resolvePath = resolvePath;
  }

  preload(file: FlowFiles, batch: FlowBatch): void {
    this.#cache.set(file.flowFile, batch);
  }

  async readColumns(file: FlowFiles, columns = KEY_COLUMNS): Promise<FlowBatch> {
    return this.#cache.get(file.flowFile) ?? readFlowFiles(this.#resolvePath, file, columns);
  }

  async readWhole(file: FlowFiles): Promise<FlowBatch> {
    const batch = this.#cache.get(file.flowFile) ?? (await readWholeFlows(this.#resolvePath, file));
    this.preload(file, batch);
    return batch;
  }

  /** Returns the rows at `locations`, in order. */
  async readRows(locations: RowLocation[]): Promise<FlowBatch> {
    const batches: FlowBatch[] = [];
    const selection = new RowSelection();
    for (const { row } of locations) selection.add(0, row);
    for (const [file, indexes] of Map.groupBy(locations.keys(), (index) => locations[index].file)) {
      const rows = indexes.map((index, row) => {
        selection.batchIndexes[index] = batches.length;
        selection.rows[index] = row;
        return locations[index].row;
      });
      batches.push(selectRows(await this.readWhole(file), rows));
    }
    return gatherRows(batches, selection);
  }
}
