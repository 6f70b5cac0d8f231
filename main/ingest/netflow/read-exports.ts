import { formatAddressBytes } from '../../shared/flows/addresses.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { ICMP, ICMP6, UDP } from '../../shared/flows/protocols.ts';
import { formatCount } from '../../shared/format/format.ts';
import type { Datagram } from '../capture/datagram.ts';
import { readDatagrams } from '../capture/read-capture.ts';
import { IngestCounters } from '../ingest-counters.ts';
import { openInput } from '../input.ts';
import { FlowPairer } from '../pairing/flow-pairer.ts';
import type { BatchHandler, ReadOptions, Source } from '../reader.ts';
import { ExportDecoder } from './export-decoder.ts';
import { describeExportFormat, hasExportVersion, isExportMessage } from './messages.ts';

const BATCH_RECORDS = 1 << 16;
const NOT_UDP = 'packet that is not UDP';
/** The ICMP type "destination unreachable", by protocol. */
const UNREACHABLE_TYPES: Partial<Record<number, number>> = { [ICMP]: 3, [ICMP6]: 1 };

export interface ExportResult {
  stats: IngestStats;
  /** True if some packets are neither exports nor the ICMP errors of a host that runs no collector. */
  hasOtherTraffic: boolean;
}

/** Reads the flow records in the export datagrams of `files`, which share their templates. */
export async function readExports(files: Source[], emit: BatchHandler, options: ReadOptions): Promise<ExportResult> {
  const counters = new IngestCounters();
  const decoder = new ExportDecoder(counters);
  const pairing = new FlowPairer();
  const collectorPorts = new Set<number>();
  let hasOtherTraffic = false;
  const emitFlows = async (method: 'add' | 'flush'): Promise<void> => {
    if (options.feed) return options.feed.onOneWayRecords(decoder.takeRecords());
    const flows = pairing[method](decoder.takeRecords());
    counters.flowCount += flows.length;
    if (flows.length > 0) await emit(flows);
  };
  const afterChunk = async (): Promise<void> => {
    if (decoder.recordCount >= BATCH_RECORDS) await emitFlows('add');
  };
  const onDatagram = (datagram: Datagram): void => {
    const { proto, data, offset, capturedLength, addressOffset, addressLength, sourcePort, number, time } = datagram;
    // A datagram with an export version on a collector's port goes to the decoder, which reports it if it is malformed.
    const isToCollector = collectorPorts.has(datagram.destinationPort) && hasExportVersion(datagram);
    if (proto === UDP && (isToCollector || isExportMessage(datagram))) {
      collectorPorts.add(datagram.destinationPort);
      const exporter = { address: formatAddressBytes(data, addressOffset, addressLength), port: sourcePort };
      decoder.decode(data.subarray(offset, offset + capturedLength), exporter, number, time);
    } else if (UNREACHABLE_TYPES[proto] === sourcePort) counters.skip(NOT_UDP, number);
    else hasOtherTraffic = true;
  };
  for (const { path, name } of files)
    await readDatagrams(await openInput(path, name), counters, options, { onDatagram, afterChunk });
  decoder.discardPendingSets();
  await emitFlows('flush');
  if (counters.usedCount === 0)
    counters.warn(
      'An export needs both its templates and its flow records; if they are in separate captures, give them together.',
    );
  return { stats: counters.toStats(describeExportFormat(decoder.versions)), hasOtherTraffic };
}

/** Combines the statistics of captures that were read both as packets and as flow records. The unit is packets. */
export function combineExportStats(packetStats: IngestStats[], recordStats: IngestStats): IngestStats {
  const sumCounts = (key: 'read' | 'used' | 'flows'): number => packetStats.reduce((sum, part) => sum + part[key], 0);
  const skipped = packetStats.flatMap((part) => part.skipped);
  const skippedRecords = recordStats.skipped
    .filter(({ reason }) => reason !== NOT_UDP && !skipped.some((other) => other.reason === reason))
    .map(({ reason, count }) => ` Skipped: ${reason} (${formatCount(count)}).`);
  const summary = `The capture also holds ${recordStats.format}. Flow records read: ${formatCount(recordStats.used)}. Their flows have the exporter as their sensor, and may describe traffic that was captured too.`;
  return {
    ...packetStats[0],
    format: `${packetStats[0].format} and ${recordStats.format}`,
    read: sumCounts('read'),
    used: sumCounts('used'),
    flows: sumCounts('flows') + recordStats.flows,
    skipped,
    warnings: [
      ...new Set([
        ...packetStats.flatMap((part) => part.warnings),
        summary + skippedRecords.join(''),
        ...recordStats.warnings,
      ]),
    ],
  };
}
