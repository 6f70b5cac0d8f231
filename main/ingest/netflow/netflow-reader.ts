import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { ICMP, ICMP6, UDP } from '../../shared/flows/protocols.ts';
import { FrameSplitter, isCapture } from '../capture/frame-splitter.ts';
import { PacketDecoder } from '../capture/packet-decoder.ts';
import { IngestCounters } from '../ingest-counters.ts';
import { openInput } from '../input.ts';
import type { Reader } from '../reader.ts';
import { isExportMessage } from './messages.ts';

/**
 * True if the start of a capture contains only flow exports. ICMP is ignored, because a host that captures exports
 * without running a collector replies with "port unreachable".
 */
function isExportCapture(head: Buffer): boolean {
  if (!isCapture(head)) return false;
  let exportCount = 0;
  let otherCount = 0;
  const decoder = new PacketDecoder(new IngestCounters(), (datagram) => {
    if (datagram.proto === UDP && isExportMessage(datagram)) exportCount++;
    else if (datagram.proto !== ICMP && datagram.proto !== ICMP6) otherCount++;
  });
  new FrameSplitter((frame) => otherCount === 0 && decoder.decode(frame)).push(head);
  return exportCount > 0 && otherCount === 0;
}

/** Reads a capture and its related files as one export, since templates and their records may be in different files. */
export const netflowReader: Reader = {
  canRead: ({ head }) => isExportCapture(head),

  groupFiles(inputs) {
    const [first, ...relatedFiles] = inputs.map(({ path, name }) => ({ path, name }));
    return [{ ...first, relatedFiles }];
  },

  async read(input, emit, options) {
    const { combineExportStats, readExports } = await import('./read-exports.ts');
    const files = [input, ...(input.relatedFiles ?? [])];
    const { stats, hasOtherTraffic } = await readExports(files, emit, options);
    if (!hasOtherTraffic) return stats;
    const { meterCapture } = await import('../capture/capture-reader.ts');
    const packetStats: IngestStats[] = [];
    for (const { path, name } of files)
      packetStats.push(await meterCapture(await openInput(path, name), emit, options));
    return combineExportStats(packetStats, stats);
  },
};
