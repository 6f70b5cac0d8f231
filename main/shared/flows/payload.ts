import { type FlowBatch, getText } from './batch.ts';

/** Ethernet, IPv6 and TCP headers with the options of a SYN. */
const MAX_HEADER_BYTES = 94;

/** True if the flow's byte count exceeds what the headers of its packets account for. */
export function hasPayload({ numbers, texts }: FlowBatch, row: number): boolean {
  const headerBytes = getText(texts.byte_basis, row) === 'payload' ? 0 : MAX_HEADER_BYTES;
  return (numbers.bytes?.[row] ?? NaN) > headerBytes * (numbers.packets?.[row] ?? NaN);
}
