import type { FileCursor } from '../../shared/api/feeds.ts';
import { createTextColumn, type FlowBatch } from '../../shared/flows/batch.ts';
import type { Frame } from '../capture/capture-format.ts';
import { Meter } from '../capture/meter.ts';
import type { FeedBatch, FeedPart } from './feed-buffer.ts';

export type CaptureFile = Pick<FileCursor, 'id' | 'name'>;

/** Consecutive frames from one file. */
interface FrameRun {
  file: CaptureFile;
  /** The number of frames that precede the run in the chain. `fileOffset` is the same for its file. */
  chainOffset: number;
  fileOffset: number;
}

/**
 * Meters consecutive capture files as one stream, so that a flow may span files. A flow's key is the file id and frame
 * number of its first packet.
 */
export class CaptureChain {
  latestPacketTime = NaN;
  format = 'pcap';
  readonly #meter = new Meter();
  #runs: FrameRun[] = [];
  #frameCount = 0;
  #lastSnapshotFrame = 0;
  #lastFullSnapshotFrame = 0;
  /** Flows that started after this frame are included in every snapshot in which they have changed. */
  #previousFullSnapshotFrame = 0;

  addFrame(frame: Frame, file: CaptureFile): void {
    const fileFrameNumber = frame.number;
    if (this.#runs.at(-1)?.file !== file)
      this.#runs.push({ file, chainOffset: this.#frameCount, fileOffset: fileFrameNumber - 1 });
    if (!Number.isNaN(frame.time)) this.latestPacketTime = frame.time;
    frame.number = ++this.#frameCount;
    this.#meter.addFrame(frame);
    frame.number = fileFrameNumber;
  }

  /** The files that contain packets of open flows, and the most recent file. */
  get activeFiles(): Set<CaptureFile> {
    return new Set(this.#runs.map(({ file }) => file));
  }

  /** Call after replaying stored packets. Ends the open flows that are not stored, and returns all ended flows. */
  finishReplay(isStored: (key: string) => boolean): FeedPart[] {
    this.#meter.endFlows((firstFrameNumber) => !isStored(this.#getFlowKey(firstFrameNumber)));
    const ended = this.#expireFlows(this.latestPacketTime);
    this.#meter.takeStats();
    return ended;
  }

  /** Returns the flows that have ended since the last call. */
  takeEndedFlows(): FeedPart[] {
    return this.#meter.takeRounds().map((batch) => this.#createPart(batch));
  }

  /** Adds the changed flows and the statistics to `feedBatch`. Flows that have timed out by `now` are ended. */
  appendSnapshot(feedBatch: FeedBatch, isFull: boolean, now: number = this.latestPacketTime): void {
    const [changedAfterFrame, startedAfterFrame] = isFull
      ? [this.#lastFullSnapshotFrame, 0]
      : [this.#lastSnapshotFrame, this.#previousFullSnapshotFrame];
    if (changedAfterFrame === this.#frameCount && now !== Infinity) return;
    feedBatch.parts.push(
      ...this.#expireFlows(now),
      this.#createPart(this.#meter.snapshotOpenFlows(changedAfterFrame, startedAfterFrame)),
    );
    const stats = this.#meter.takeStats();
    for (const skipped of stats.skipped) {
      const locations = skipped.examples.map((frameNumber) => this.#locateFrame(frameNumber));
      skipped.file = locations[0].file.name;
      skipped.examples = locations.filter(({ file }) => file === locations[0].file).map(({ packet }) => packet);
    }
    feedBatch.stats.push({ ...stats, format: this.format });
    this.#lastSnapshotFrame = this.#frameCount;
    if (!isFull) return;
    this.#previousFullSnapshotFrame = this.#lastFullSnapshotFrame;
    this.#lastFullSnapshotFrame = this.#frameCount;
    this.#runs = this.#runs.slice(this.#findRunIndex(this.#meter.getFirstOpenFrameNumber()));
  }

  #expireFlows(now: number): FeedPart[] {
    const parts = this.takeEndedFlows();
    for (let batch; (batch = this.#meter.expireFlows(now)).length > 0;) parts.push(this.#createPart(batch));
    return parts;
  }

  #findRunIndex(frameNumber: number): number {
    return Math.max(
      0,
      this.#runs.findLastIndex(({ chainOffset }) => chainOffset < frameNumber),
    );
  }

  #locateFrame(frameNumber: number): { file: CaptureFile; packet: number } {
    const { file, chainOffset, fileOffset } = this.#runs[this.#findRunIndex(frameNumber)];
    return { file, packet: frameNumber - chainOffset + fileOffset };
  }

  #getFlowKey(firstFrameNumber: number): string {
    const { file, packet } = this.#locateFrame(firstFrameNumber);
    return `${file.id}:${packet}`;
  }

  /**
   * Sets each flow's `record_id` to the name of its first packet's file, and `record_number` to the frame number in it.
   */
  #createPart(batch: FlowBatch): FeedPart {
    const firstFrameNumbers = Array.from(batch.numbers.record_number ?? []);
    const locations = firstFrameNumbers.map((frameNumber) => this.#locateFrame(frameNumber));
    batch.numbers.record_number = Float64Array.from(locations, ({ packet }) => packet);
    batch.texts.record_id = createTextColumn(locations.map(({ file }) => file.name));
    return { batch, keys: firstFrameNumbers.map((frameNumber) => this.#getFlowKey(frameNumber)) };
  }
}
