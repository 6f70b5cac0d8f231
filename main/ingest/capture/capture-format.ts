/** A link-layer frame read from a capture. The object and its buffer are reused. */
export class Frame {
  data: Buffer = Buffer.alloc(0);
  offset = 0;
  capturedLength = 0;
  /** Original length on the wire, in bytes. */
  length = 0;
  /** Microseconds since the Unix epoch; NaN if the capture has no timestamp. */
  time = NaN;
  linkType = 0;
  /** 1-based frame number, as in Wireshark. */
  number = 0;
}

/** A capture file format: a sequence of records, some of which are packets. */
export interface CaptureFormat {
  format: string;
  /**
   * Returns the size of the record at `offset`, or the header size if `availableBytes` is too small to determine it.
   */
  getRecordSize(data: Buffer, offset: number, availableBytes: number): number;
  /** Parses a complete record. If it is a packet, fills `frame` and returns true. */
  readRecord(data: Buffer, offset: number, size: number, frame: Frame): boolean;
}

/** A malformed record. The rest of the file cannot be parsed. */
export class MalformedCaptureError extends Error {}
