import { hashBytes } from './bytes.ts';
import type { Datagram } from './datagram.ts';

/** Identifies a datagram among those with the same endpoints. */
export function describeDatagram({
  time,
  sourcePort,
  sequence,
  flags,
  data,
  offset,
  capturedLength,
}: Datagram): string {
  return `${time} ${sourcePort} ${sequence} ${flags} ${hashBytes(0, data, offset, offset + capturedLength)}`;
}

/** One capture's packets of one direction of a flow. */
interface CoveredRange {
  captureIndex: number;
  sender: string;
  first: number;
  last: number;
  /** The datagrams at `first`, and those at `last`. */
  atFirst: string[];
  atLast: string[];
}

/** Recognizes the packets of a flow that another capture has already supplied, from the time ranges that it covered. */
export class RepeatFilter {
  readonly #ranges = new Map<object, CoveredRange[]>();

  isRepeat(flow: object, datagram: Datagram, captureIndex: number): boolean {
    const { time, sourcePort, data, addressOffset, addressLength } = datagram;
    const sender = `${data.toString('hex', addressOffset, addressOffset + addressLength)} ${sourcePort}`;
    const description = describeDatagram(datagram);
    const allRanges = this.#ranges.get(flow) ?? [];
    this.#ranges.set(flow, allRanges);
    const ranges = allRanges.filter((range) => range.sender === sender);
    const covers = ({ first, last, atFirst, atLast }: CoveredRange): boolean =>
      (time > first && time < last) || atFirst.includes(description) || atLast.includes(description);
    if (ranges.some((range) => range.captureIndex !== captureIndex && covers(range))) return true;
    let own = ranges.find((range) => range.captureIndex === captureIndex);
    if (!own) allRanges.push((own = { captureIndex, sender, first: time, last: time, atFirst: [], atLast: [] }));
    if (time === own.first) own.atFirst.push(description);
    if (time > own.last) Object.assign(own, { last: time, atLast: [] });
    if (time === own.last) own.atLast.push(description);
    return false;
  }
}
