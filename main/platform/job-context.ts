export interface EpochMetrics {
  epoch: number;
  loss: number;
  accuracy: number;
  validationLoss?: number;
  validationAccuracy?: number;
}

export interface Progress {
  /** The current step, as shown to the user. */
  stage: string;
  /** From 0 to 1, if known. */
  fraction?: number;
  /** The metrics of the training epoch that has just ended. */
  epochMetrics?: EpochMetrics;
}

/** The abort signal and callbacks that every long-running function accepts. */
export interface JobContext {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Reports a non-fatal problem, such as a skipped file. The user always sees it. */
  onWarning?: (warning: string) => void;
}
