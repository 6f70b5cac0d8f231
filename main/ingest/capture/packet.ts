/** A packet with payload. The meter reuses this object and its buffer, so copy any data that is retained. */
export interface Packet {
  data: Buffer;
  /** Offset of the payload in `data`: after the TCP, UDP, SCTP or ICMP header, or else after the IP headers. */
  offset: number;
  /** Payload bytes present in `data`. Less than `length`, possibly 0, if the capture truncated the packet. */
  capturedLength: number;
  /** Payload length on the wire, at least 1, after IP reassembly. */
  length: number;
  isFromSource: boolean;
  /** TCP only: stream offset of the first payload byte, relative to the SYN or to the first byte seen. */
  sequence: number;
  /** Microseconds since the Unix epoch. */
  time: number;
}

/** The flow's properties at the time of its first payload. */
export interface FlowInfo {
  proto: number;
  /** 0 for protocols without ports. */
  sourcePort: number;
  destinationPort: number;
  /** True if a TCP SYN or SYN-ACK was seen, so the initiator is known and both streams start at offset 0. */
  sawHandshake: boolean;
}

/** A flow's output row. Columns that are not set are null. */
export interface ObservedRow {
  setText(column: string, value: string): void;
  setNumber(column: string, value: number): void;
  setList(column: string, values: number[]): void;
  /** Lets an inspector skip columns that are expensive to compute. */
  isColumnRequired(column: string): boolean;
  /** Marks the destination as the initiator. The meter then swaps the endpoints and its own directional columns. */
  swapEndpoints(): void;
}

/** Inspects one flow's payload. Must not share state across flows, which may be metered on different threads. */
export interface Inspector {
  /**
   * Receives packets in capture order until it returns false. Pure TCP retransmissions are omitted; a segment that
   * fills a gap is delivered out of order.
   */
  inspectPacket(packet: Packet): boolean;
  /** Must not modify the inspector's state: live feeds also call it for open flows. */
  writeColumns(row: ObservedRow): void;
  /** Creates an inspector that writes only the event columns. It receives packets even after this one is done. */
  createEventRecorder?(flow: FlowInfo): Inspector;
}

/** The caller reuses the `flow` object. `recordsEvents` enables the `events` column, which needs more packets. */
export type InspectorFactory = (flow: FlowInfo, recordsEvents: boolean) => Inspector;
