import dgram from 'node:dgram';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { IngestCounters } from '../ingest-counters.ts';
import { ExportDecoder } from '../netflow/export-decoder.ts';
import { describeExportFormat } from '../netflow/messages.ts';
import { parseEndpoint } from './endpoint.ts';
import type { FeedBuffer } from './feed-buffer.ts';
import { createRecordPairer } from './record-pairer.ts';

/** The OS may cap this: on Linux, at `net.core.rmem_max`. */
const SOCKET_BUFFER_BYTES = 1 << 22;
const MAX_PENDING_RECORDS = 1 << 20;
const DRAIN_INTERVAL_MS = 250;

const BIND_ERROR_MESSAGES: Partial<Record<string, string>> = {
  EADDRINUSE: 'another program is using that port',
  EADDRNOTAVAIL: 'that is not an address of this machine',
  EACCES: 'permission was denied; ports below 1024 need privileges',
};

export async function bindUdpSocket(endpoint: string): Promise<dgram.Socket> {
  const { address, port } = parseEndpoint(endpoint);
  const family = address.includes(':') ? ({ type: 'udp6', ipv6Only: true } as const) : ({ type: 'udp4' } as const);
  const socket = dgram.createSocket({ ...family, recvBufferSize: SOCKET_BUFFER_BYTES });
  try {
    await once(socket.bind(port, address), 'listening');
    return socket;
  } catch (error) {
    socket.close();
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Error(`Cannot listen on ${endpoint}: ${BIND_ERROR_MESSAGES[code] ?? message}`, { cause: error });
  }
}

/** Receives NetFlow and IPFIX datagrams until `signal` is aborted. Sends nothing. */
export async function collectFlowExports(
  socket: dgram.Socket,
  feedBuffer: FeedBuffer,
  signal: AbortSignal,
): Promise<void> {
  const counters = new IngestCounters();
  const decoder = new ExportDecoder(counters);
  const pairRecords = createRecordPairer(feedBuffer);
  let datagramCount = 0;
  socket.on('message', (datagram, exporter) => {
    if (decoder.recordCount < MAX_PENDING_RECORDS) decoder.decode(datagram, exporter, ++datagramCount);
    else counters.skip('datagram that came faster than records could be stored', ++datagramCount);
  });
  const drainDecoder = (): void => {
    if (decoder.recordCount > 0) pairRecords(decoder.takeRecords());
    const stats = counters.toStats(describeExportFormat(decoder.versions));
    if (stats.read > 0) feedBuffer.pendingBatch.stats.push(stats);
    counters.reset();
  };
  while (!signal.aborted) {
    await setTimeout(DRAIN_INTERVAL_MS);
    drainDecoder();
    await feedBuffer.flushIfDue();
  }
  decoder.discardPendingSets();
  drainDecoder();
  await feedBuffer.flush();
}
