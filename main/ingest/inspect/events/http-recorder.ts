import type { FlowEvent } from '../../../shared/flows/events.ts';
import type { Inspector, ObservedRow, Packet } from '../../capture/packet.ts';
import { readPayloadPrefix } from '../dissector.ts';
import { EventBuffer } from './event-buffer.ts';
import { type BodyLength, findHeader, HttpStream, readBodyLength } from './http-stream.ts';

const REQUEST_START_PATTERN = /^(?:CONNECT |[A-Z][A-Z_-]{2,19} (?:[/*]|[a-z]{3,5}:\/\/))/;
const RESPONSE_START_PATTERN = /^HTTP\/1\.[01] \d{3}/;
const REQUEST_LINE_PATTERN = /^(\S+) (\S*)/;
const MAX_PENDING_REQUESTS = 64;
/** Above the stored length, since credentials are removed before a value is cut to that. */
const MAX_FIELD_BYTES = 4096;

type HttpEvent = Extract<FlowEvent, { type: 'http' }>;

/** Decodes a part of a head as UTF-8. The result is a copy, where a slice would keep the whole head in memory. */
function decodeField(text: string | undefined): string | undefined {
  return text && Buffer.from(text.slice(0, MAX_FIELD_BYTES), 'latin1').toString();
}

/** No other header is read, so cookies and credentials are never stored. */
function parseRequest(head: string): HttpEvent {
  const [, method, target] = REQUEST_LINE_PATTERN.exec(head) ?? [];
  return {
    type: 'http',
    http_method: decodeField(method),
    http_host: decodeField(findHeader(head, 'host')?.replace(/:\d{0,5}$/, '')),
    http_uri: decodeField(target),
    http_user_agent: decodeField(findHeader(head, 'user-agent')),
  };
}

/** Records each request of an HTTP/1 connection, with the status of its response. */
export class HttpRecorder implements Inspector {
  readonly #events = new EventBuffer();
  readonly #requests = new HttpStream(REQUEST_START_PATTERN, (head) => this.#recordRequest(head));
  readonly #responses = new HttpStream(RESPONSE_START_PATTERN, (head, isAfterGap) =>
    this.#recordResponse(head, isAfterGap),
  );
  /** The requests without a response, oldest first. */
  #pending: { event: HttpEvent; isStored: boolean }[] = [];
  /** True once a request did not fit in `#pending`. Later ones get no status, rather than that of another. */
  #hasOverflowed = false;
  #isClientSource: boolean | undefined;
  /** True once the connection carries another protocol. */
  #isTunnel = false;

  inspectPacket(packet: Packet): boolean {
    this.#isClientSource ??= packet.isFromSource !== readPayloadPrefix(packet, 5).startsWith('HTTP/');
    (packet.isFromSource === this.#isClientSource ? this.#requests : this.#responses).addPacket(packet);
    return !this.#isTunnel;
  }

  #recordRequest(head: string): BodyLength {
    const event = parseRequest(head);
    const isStored = this.#events.add(event);
    this.#hasOverflowed ||= this.#pending.length === MAX_PENDING_REQUESTS;
    if (!this.#hasOverflowed) this.#pending.push({ event, isStored });
    return readBodyLength(head, 0);
  }

  #recordResponse(head: string, isAfterGap: boolean): BodyLength {
    const status = Number(head.slice('HTTP/1.1 '.length, 'HTTP/1.1 200'.length));
    if (status < 200 && status !== 101) return 0;
    // A server may reply before the request's head is complete, or the capture may lack its end.
    if (this.#pending.length === 0 && this.#requests.partialHead) this.#requests.flushPartialHead();
    // Few clients pipeline, so after missed responses this one is taken to answer the latest request.
    if (isAfterGap) this.#pending = this.#pending.slice(-1);
    const request = this.#pending.shift();
    if (request?.isStored) this.#events.add({ ...request.event, http_status: status });
    const method = request?.event.http_method;
    this.#isTunnel ||= status === 101 || (method === 'CONNECT' && status < 300);
    if (this.#isTunnel) return 'unknown';
    return method === 'HEAD' || status === 204 || status === 304 ? 0 : readBodyLength(head, 'unknown');
  }

  writeColumns(row: ObservedRow): void {
    const head = this.#requests.partialHead;
    this.#events.writeColumns(row, REQUEST_START_PATTERN.test(head) ? parseRequest(head) : undefined);
  }
}
