/**
 * A parallel task. Each thread calls it once with the job's input, where it can allocate scratch buffers, and then
 * calls the returned function with the index of each part that the thread claims.
 */
export type Task<Input, Result> = (input: Input) => Awaitable<(part: number) => Awaitable<Result>>;
type Awaitable<Value> = Value | Promise<Value>;

/** The names under which `learning-thread.entry.ts` lists the tasks. */
export type TaskName = 'growForest' | 'growBoost' | 'evaluateCandidates' | 'sumLeaves' | 'countVotes' | 'fitFold';

export interface ParallelJob {
  id: number;
  task: TaskName;
  input: unknown;
  partCount: number;
  /** In shared memory: the index of the first unclaimed part. */
  nextPart: Int32Array;
}

export type PartReport = { id: number; part: number; result: unknown } | { id: number; error: unknown };

/** Claims and runs parts of `job` until none remain. */
export async function runParts(
  loadTask: () => Awaitable<Task<never, unknown>>,
  job: ParallelJob,
  sendReport: (sendReport: PartReport) => void | Promise<void>,
): Promise<void> {
  const { id, partCount, nextPart } = job;
  try {
    if (Atomics.load(nextPart, 0) >= partCount) return;
    const runPart = await (await loadTask())(job.input as never);
    for (let part = Atomics.add(nextPart, 0, 1); part < partCount; part = Atomics.add(nextPart, 0, 1)) {
      await sendReport({ id, part, result: await runPart(part) });
    }
  } catch (error) {
    await sendReport({ id, error });
  }
}
