import type { FlowInfo, Inspector, ObservedRow, Packet } from '../capture/packet.ts';
import {
  classifyHttpExchange,
  getProxyRequestForm,
  type HttpExchange,
  PROXY_AUTHENTICATION_REQUIRED,
} from '../normalize/http.ts';
import { readPayloadPrefix } from './dissector.ts';
import { HttpRecorder } from './events/http-recorder.ts';

const MAX_HEAD_BYTES = 1024;
const REQUEST_LINE_PATTERN =
  /^(GET|POST|HEAD|PUT|DELETE|OPTIONS|PATCH|CONNECT|PROPFIND|SSTP_DUPLEX_POST) (?!rtsp:|sip:)(\S+)/;
const HOST_HEADER_PATTERN = /\nhost: *(\[[^\]\s]+\]|[^\s:]+)/i;
const PROXY_HEADER_PATTERN = /\nproxy-(?:connection|authorization|authenticate|agent):/i;
const STATUS_LINE_PATTERN = /^HTTP\/1\.[01] (\d{3})/;
const MAX_INSPECTED_PACKETS = 6;
/** NTLM takes two 407 responses, and the error page of each may span several packets. */
const MAX_CHALLENGE_PACKETS = 24;
const MAX_TEXT_LENGTH = 255;

/** Copies `text`, since a slice would keep the whole request head alive. */
function copyText(text: string): string {
  return Buffer.from(text.slice(0, MAX_TEXT_LENGTH), 'latin1').toString('latin1');
}

class HttpInspector implements Inspector {
  readonly #exchange: HttpExchange;
  readonly #isProxyRequest: boolean;
  readonly #isClientSource: boolean;
  readonly #isReversed: boolean;
  #packetCount = 0;
  #responsePacketCount = 0;

  constructor(head: string, [, method, target]: string[], { isFromSource }: Packet, flow: FlowInfo) {
    this.#isReversed = !isFromSource && !flow.sawHandshake;
    this.#isClientSource = isFromSource;
    this.#isProxyRequest = getProxyRequestForm(method, target) !== null;
    const host = HOST_HEADER_PATTERN.exec(head)?.[1];
    this.#exchange = {
      method,
      target: copyText(target),
      host: host ? copyText(host.toLowerCase()) : null,
      status: NaN,
      hasProxyHeader: this.#isProxyRequest && PROXY_HEADER_PATTERN.test(head),
    };
  }

  inspectPacket(packet: Packet): boolean {
    if (packet.isFromSource === this.#isClientSource) return ++this.#packetCount < MAX_INSPECTED_PACKETS;
    const head = readPayloadPrefix(packet, this.#isProxyRequest ? MAX_HEAD_BYTES : 12);
    this.#exchange.status = Number(STATUS_LINE_PATTERN.exec(head)?.[1] ?? this.#exchange.status);
    this.#exchange.hasProxyHeader ||= this.#isProxyRequest && PROXY_HEADER_PATTERN.test(head);
    // After a 407 the client may repeat its request with credentials, on the same connection.
    const isChallenged = this.#isProxyRequest && this.#exchange.status === PROXY_AUTHENTICATION_REQUIRED;
    return isChallenged && ++this.#responsePacketCount < MAX_CHALLENGE_PACKETS;
  }

  writeColumns(row: ObservedRow): void {
    const { app, server_name, signs: tags } = classifyHttpExchange(this.#exchange);
    row.setText('app', app);
    if (server_name) row.setText('server_name', server_name);
    if (tags) row.setText('signs', tags);
    if (this.#isReversed) row.swapEndpoints();
  }

  createEventRecorder(): Inspector {
    return new HttpRecorder();
  }
}

export function dissectHttp(packet: Packet, flow: FlowInfo): Inspector | null {
  const { data, offset, capturedLength } = packet;
  if (capturedLength < 6 || data[offset] >> 5 !== 2 || data[offset + 1] >> 5 !== 2) return null;
  const head = readPayloadPrefix(packet, MAX_HEAD_BYTES);
  const request = REQUEST_LINE_PATTERN.exec(head);
  return request && new HttpInspector(head, request, packet, flow);
}
