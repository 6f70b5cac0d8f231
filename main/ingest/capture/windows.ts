import type { WindowCut } from '../../shared/flows/batch.ts';
import { TCP, UDP } from '../../shared/flows/protocols.ts';
import { FIN, RST } from './datagram.ts';
import type { LoggedPacket } from './packet-log.ts';
import { addPacket, createStatistics, FIRST_SIDE, getPacketCount, START_TIME, type Statistics } from './statistics.ts';

/** Splits one flow into windows. As in CICFlowMeter, single-packet windows are discarded. */
export abstract class WindowCutter {
  protected endedWindows: Statistics[] = [];
  protected currentWindow: Statistics | null = null;

  abstract add(packet: LoggedPacket): void;

  /** Returns the side that is the forward direction in `window`. */
  abstract getForwardSide(window: Statistics, sourceSide: number): number;

  getWindows(): Statistics[] {
    return this.currentWindow && getPacketCount(this.currentWindow) > 1
      ? [...this.endedWindows, this.currentWindow]
      : this.endedWindows;
  }

  protected endWindow(): void {
    if (this.currentWindow && getPacketCount(this.currentWindow) > 1) this.storeWindow(this.currentWindow);
    this.currentWindow = null;
  }

  protected storeWindow(window: Statistics): void {
    this.endedWindows.push(window);
  }
}

export const SHORT_WINDOW_US = 10e6;
const MAX_SHORT_WINDOWS = 128;

/** The 10 s windows of ISCXTor2016. Long flows are subsampled uniformly, so that a day of traffic fits in memory. */
class TenSecondCutter extends WindowCutter {
  #windowCount = 0;
  #stride = 1;

  add(packet: LoggedPacket): void {
    if (this.currentWindow && packet.time - this.currentWindow[START_TIME] > SHORT_WINDOW_US) this.endWindow();
    if (this.currentWindow) addPacket(this.currentWindow, packet);
    else this.currentWindow = createStatistics(packet);
  }

  getForwardSide(_: Statistics, sourceSide: number): number {
    return sourceSide;
  }

  protected override storeWindow(window: Statistics): void {
    if (this.#windowCount++ % this.#stride !== 0 || this.endedWindows.push(window) < MAX_SHORT_WINDOWS) return;
    this.endedWindows = this.endedWindows.filter((_, index) => index % 2 === 0);
    this.#stride *= 2;
  }
}

/** Produces one window per row that the current CICFlowMeter would write. */
class CicflowmeterCutter extends WindowCutter {
  readonly #isTcpOrUdp: boolean;
  #sawForwardFin = false;

  constructor(proto: number) {
    super();
    this.#isTcpOrUdp = proto === TCP || proto === UDP;
  }

  add(loggedPacket: LoggedPacket): void {
    if (loggedPacket.isOffloaded) return;
    const packet = this.#isTcpOrUdp ? loggedPacket : { ...loggedPacket, length: 0, headerLength: 0 };
    const { currentWindow } = this;
    if (!currentWindow) return this.#startWindow(packet);
    const forwardSide = currentWindow[FIRST_SIDE];
    // After the flow timeout, CICFlowMeter counts the next packet as forward regardless of its sender.
    if (packet.time - currentWindow[START_TIME] > 120e6) return this.#startWindow({ ...packet, side: forwardSide });
    const isForwardFin = (packet.flags & FIN) !== 0 && packet.side === forwardSide;
    if (isForwardFin && this.#sawForwardFin) return;
    addPacket(currentWindow, packet);
    if (isForwardFin) this.#sawForwardFin = true;
    else if (packet.flags & (FIN | RST)) this.endWindow();
  }

  getForwardSide(window: Statistics): number {
    return window[FIRST_SIDE];
  }

  #startWindow(packet: LoggedPacket): void {
    this.endWindow();
    this.currentWindow = createStatistics(packet);
    this.#sawForwardFin = false;
  }
}

export const CUTTER_FACTORIES: Record<WindowCut, (proto: number) => WindowCutter> = {
  '10s': () => new TenSecondCutter(),
  cicflowmeter: (proto) => new CicflowmeterCutter(proto),
};
