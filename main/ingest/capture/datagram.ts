export const FIN = 0x01;
export const SYN = 0x02;
export const RST = 0x04;
export const PSH = 0x08;
export const ACK = 0x10;
export const URG = 0x20;

/** The encapsulations that the decoder removes, indexed by `Datagram.encapsulation`. */
export const ENCAPSULATIONS = [null, 'gre', 'erspan', 'ip-in-ip', 'vxlan', 'geneve', 'gtp-u', 'tzsp'] as const;

/** An IP packet, decoded down to its payload. The object and its buffer are reused. */
export class Datagram {
  data: Buffer = Buffer.alloc(0);
  /** End offset of the captured bytes in `data`. `wireEnd` is the end offset without truncation. */
  end = 0;
  wireEnd = 0;
  time = NaN;
  /** Its frame number, or that of its first fragment. */
  number = 0;
  /** The frame numbers of its fragments; null if it was not fragmented. */
  fragmentFrameNumbers: number[] | null = null;
  encapsulation = 0;
  /** Nesting depth of the header being parsed, counting tunnels and reassemblies. */
  depth = 0;

  /** Offset in `data` of the IP header being parsed. Not valid after reassembly. */
  ipOffset = 0;
  /** Offset of the source address in `data`. The destination address follows it. */
  addressOffset = 0;
  addressLength = 0;
  proto = 0;
  /** -1 if there are no ports. For ICMP: the type, and the code or counterpart type, as in Community ID. */
  sourcePort = -1;
  destinationPort = -1;
  headerLength = 0;
  flags = 0;
  window = 0;
  sequence = 0;
  /** True if the IP length field is 0 because of segmentation offload. */
  isOffloaded = false;

  /** The payload, as in `Packet`. */
  offset = 0;
  capturedLength = 0;
  length = 0;
}

/** The reason that a frame belongs to no flow. */
export type SkipReason = string;
export const DECODED = '';
/** The frame is a fragment, buffered for reassembly. */
export const BUFFERED = 'held';
export const TRUNCATED: SkipReason = 'cut short before its IP addresses';
export const MIRRORED: SkipReason = 'mirrored copy of another packet';
export const MALFORMED: SkipReason = 'malformed IP header';
