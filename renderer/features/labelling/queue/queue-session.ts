import type { QueueItem } from '../../../../main/features/labelling/queue.ts';
import type { FullFlow } from '../../../../main/storage/flow-store.ts';
import { client, type Inputs } from '../../../bridge/api.ts';

export type LoadedQueueItem = QueueItem & { flow: FullFlow };
export type QueueRequest = Inputs['labelling']['queue'];

export interface QueueSessionState {
  items: LoadedQueueItem[];
  isLoading: boolean;
  error?: unknown;
}

/**
 * A round's flows are selected to be diverse, so this many are shown in sequence before a newer round replaces them.
 */
const RUN_LENGTH = 4;
const MAX_ITEMS = 48;

/** The flows that await an answer. They are held in the page, so that no key press waits for the workspace process. */
export class QueueSession {
  state: QueueSessionState = { items: [], isLoading: true };
  readonly #request: QueueRequest;
  readonly #listeners = new Set<() => void>();
  #latestRound: LoadedQueueItem[] = [];
  #runPosition = 0;
  /** Answered flows that a fetched round may still contain, each mapped to whether its answer is saved. */
  readonly #answered = new Map<number, boolean>();
  #writeQueue: Promise<unknown> = Promise.resolve();
  #isFetching = false;
  #isStale = false;

  constructor(request: QueueRequest) {
    this.#request = request;
  }

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /**
   * Fetches a new round. A fetch in progress is not cancelled, because fast answering would otherwise starve the queue.
   */
  async refresh(): Promise<void> {
    this.#isStale = true;
    if (this.#isFetching) return;
    this.#isFetching = true;
    this.#publishState(this.state.items);
    let error: unknown;
    while (this.#isStale && !error) {
      this.#isStale = false;
      await this.#fetchRound().catch((fetchError: unknown) => (error = fetchError));
    }
    this.#isFetching = false;
    this.#publishState(this.state.items, error);
  }

  /** Removes `items` immediately, and queues `save`. The first `pinnedCount` remaining items keep their positions. */
  submitAnswer<Saved>(
    items: LoadedQueueItem[],
    duplicateIds: number[],
    pinnedCount: number,
    save: () => Promise<Saved>,
  ): Promise<Saved> {
    const ids = [...items.map(({ flowId }) => flowId), ...duplicateIds];
    for (const id of ids) this.#answered.set(id, false);
    const remainingItems = this.state.items.filter(({ flowId }) => !this.#answered.has(flowId));
    this.#runPosition = (this.#runPosition + 1) % RUN_LENGTH;
    this.#publishState(
      this.#mergeWithLatestRound(
        remainingItems.slice(0, Math.max(pinnedCount, (RUN_LENGTH - this.#runPosition) % RUN_LENGTH)),
        remainingItems,
      ),
    );
    return this.#enqueueWrite(save).then(
      (saved) => {
        for (const id of ids) if (this.#answered.has(id)) this.#answered.set(id, true);
        return saved;
      },
      (error: unknown) => {
        this.#restoreItems(items, duplicateIds);
        throw error;
      },
    );
  }

  async undoAnswer(
    items: LoadedQueueItem[],
    duplicateIds: number[],
    saved: Promise<{ actionId: number }>,
  ): Promise<void> {
    await this.#enqueueWrite(async () => client.history.undo.mutate({ actionId: (await saved).actionId }));
    this.#restoreItems(items, duplicateIds);
  }

  async #fetchRound(): Promise<void> {
    const saved = [...this.#answered].filter(([, isSaved]) => isSaved);
    const round = await client.labelling.queue.mutate(this.#request);
    const flows = new Map([...this.#latestRound, ...this.state.items].map(({ flow }) => [flow.id, flow]));
    const ids = round.map(({ flowId }) => flowId).filter((id) => !flows.has(id));
    for (const flow of ids.length > 0 ? await client.flows.byId.query({ ids }) : []) flows.set(flow.id, flow);
    for (const [id] of saved) if (this.#answered.get(id)) this.#answered.delete(id);
    this.#latestRound = round.flatMap((item) => {
      const flow = flows.get(item.flowId);
      return flow ? { ...item, flow } : [];
    });
    // Revisited flows, and spot checks that block a candidate model, do not wait for the end of a run.
    const hasUrgentItem = this.#latestRound.some(
      ({ reason }) => reason.type === 'revisit' || reason.type === 'spot-check',
    );
    if (hasUrgentItem) this.#runPosition = RUN_LENGTH - 1;
    this.#publishState(round.length === 0 ? [] : this.#mergeWithLatestRound(this.state.items, []));
  }

  #mergeWithLatestRound(leadingItems: LoadedQueueItem[], trailingItems: LoadedQueueItem[]): LoadedQueueItem[] {
    const merged = [...leadingItems, ...this.#latestRound, ...trailingItems].filter(
      ({ flowId }) => !this.#answered.has(flowId),
    );
    return merged
      .filter((item, index) => merged.findIndex(({ flowId }) => flowId === item.flowId) === index)
      .slice(0, MAX_ITEMS);
  }

  #restoreItems(items: LoadedQueueItem[], duplicateIds: number[]): void {
    for (const id of [...items.map(({ flowId }) => flowId), ...duplicateIds]) this.#answered.delete(id);
    this.#runPosition = 0;
    this.#publishState(this.#mergeWithLatestRound([...items, ...this.state.items], []));
  }

  #enqueueWrite<Result>(write: () => Promise<Result>): Promise<Result> {
    const result = this.#writeQueue.then(write);
    this.#writeQueue = result.catch(() => {});
    return result;
  }

  #publishState(items: LoadedQueueItem[], error?: unknown): void {
    const isLoading = this.#isFetching || [...this.#answered.values()].includes(false);
    this.state = { items, isLoading, error };
    for (const listener of this.#listeners) listener();
  }
}
