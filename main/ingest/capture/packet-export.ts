import fs from 'node:fs';
import type { JobContext } from '../../platform/job-context.ts';
import { assertReplaceable } from '../../platform/output-file.ts';
import { replaceFile } from '../../platform/replace-file.ts';
import { formatError } from '../../shared/errors.ts';
import { formatAddressBytes } from '../../shared/flows/addresses.ts';
import { isIcmp } from '../../shared/flows/icmp.ts';
import { IngestCounters } from '../ingest-counters.ts';
import { openInput } from '../input.ts';
import type { Input, Source } from '../reader.ts';
import type { Frame } from './capture-format.ts';
import type { Datagram } from './datagram.ts';
import { PcapngWriter } from './pcapng-writer.ts';
import { readCapture, readDatagrams } from './read-capture.ts';
import { RepeatFilter } from './repeat-filter.ts';

/** A flow's five-tuple and time range, in microseconds. A null time leaves the range unbounded. */
export interface FlowSpan {
  src_ip: string;
  src_port: number | null;
  dst_ip: string;
  dst_port: number | null;
  proto: number;
  start: number | null;
  duration: number | null;
  /** True if its packets are in several captures, which may overlap. */
  isMerged?: boolean;
}

type FlowMatcher = (datagram: Datagram) => FlowSpan[] | undefined;

function formatFlowKey(
  proto: number,
  source: string,
  sourcePort: number,
  destination: string,
  destinationPort: number,
): string {
  return `${proto} ${source} ${sourcePort} ${destination} ${destinationPort}`;
}

/** Returns a function that gives the flows that contain a datagram, or undefined if there are none. */
export function createFlowMatcher(flows: FlowSpan[]): FlowMatcher {
  const spansByKey = new Map<string, FlowSpan[]>();
  const portSums = new Set<number>();
  for (const flow of flows) {
    const sourcePort = flow.src_port ?? -1;
    const destinationPort = flow.dst_port ?? -1;
    const key = formatFlowKey(flow.proto, flow.src_ip, sourcePort, flow.dst_ip, destinationPort);
    const keySpans = spansByKey.get(key) ?? [];
    keySpans.push(flow);
    spansByKey
      .set(key, keySpans)
      .set(formatFlowKey(flow.proto, flow.dst_ip, destinationPort, flow.src_ip, sourcePort), keySpans);
    portSums.add(sourcePort + destinationPort);
  }
  return (datagram) => {
    const { data, addressOffset, addressLength, proto, time } = datagram;
    const [sourcePort, destinationPort] = isIcmp(proto) ? [-1, -1] : [datagram.sourcePort, datagram.destinationPort];
    // Rejects most packets without formatting their addresses.
    if (!portSums.has(sourcePort + destinationPort)) return undefined;
    const source = formatAddressBytes(data, addressOffset, addressLength);
    const destination = formatAddressBytes(data, addressOffset + addressLength, addressLength);
    const containsTime = ({ start, duration }: FlowSpan): boolean =>
      start === null || !(time < start || time > start + (duration ?? Infinity));
    const key = formatFlowKey(proto, source, sourcePort, destination, destinationPort);
    const matches = spansByKey.get(key)?.filter(containsTime);
    return matches?.length ? matches : undefined;
  };
}

/** Runs as a separate pass, because a fragment's flow is known only after reassembly. */
async function findMatchingFrameNumbers(
  input: Input,
  isMatch: (datagram: Datagram) => boolean,
  jobContext: JobContext,
): Promise<Set<number>> {
  const frameNumbers = new Set<number>();
  await readDatagrams(input, new IngestCounters(), jobContext, {
    onDatagram(datagram) {
      if (isMatch(datagram))
        for (const frameNumber of datagram.fragmentFrameNumbers ?? [datagram.number]) frameNumbers.add(frameNumber);
    },
  });
  return frameNumbers;
}

/**
 * Reads `captures` in order until every flow has as many packets as its `packets` field. Returns the captures that hold
 * some, and the number found for each flow that has any.
 */
export async function searchCaptures(
  captures: Source[],
  flows: (FlowSpan & { packets: number | null })[],
  jobContext: JobContext,
): Promise<{ matchingCaptures: Set<Source>; packetCounts: Map<FlowSpan, number> }> {
  const findFlows = createFlowMatcher(flows);
  const matchingCaptures = new Set<Source>();
  const packetCounts = new Map<FlowSpan, number>();
  for (const capture of captures) {
    if (flows.every((flow) => (packetCounts.get(flow) ?? 0) >= (flow.packets ?? Infinity))) break;
    await readDatagrams(await openInput(capture.path, capture.name), new IngestCounters(), jobContext, {
      onDatagram(datagram) {
        for (const flow of findFlows(datagram) ?? []) {
          packetCounts.set(flow, (packetCounts.get(flow) ?? 0) + (datagram.fragmentFrameNumbers?.length ?? 1));
          matchingCaptures.add(capture);
        }
      },
    });
  }
  return { matchingCaptures, packetCounts };
}

/**
 * Copies the packets of `flows` unchanged to a new pcapng file and returns their count. Each packet's interface is
 * named after its source capture. Throws, and writes nothing, if no packet matches.
 */
export async function copyPackets(
  captures: Source[],
  flows: FlowSpan[],
  outputPath: string,
  jobContext: JobContext = {},
): Promise<number> {
  assertReplaceable(
    outputPath,
    'packets',
    captures.map(({ path }) => path),
  );
  const findFlows = createFlowMatcher(flows);
  const repeats = new RepeatFilter();
  return replaceFile(outputPath, async (temporaryPath) => {
    const writer = new PcapngWriter();
    const file = await fs.promises.open(temporaryPath, 'w', 0o600);
    const copyFromCapture = async ({ path, name }: Source, captureIndex: number): Promise<void> => {
      const isMatch = (datagram: Datagram): boolean =>
        findFlows(datagram)?.some((flow) => !flow.isMerged || !repeats.isRepeat(flow, datagram, captureIndex)) ?? false;
      const input = await openInput(path, name);
      const frameNumbers = await findMatchingFrameNumbers(input, isMatch, jobContext);
      if (frameNumbers.size === 0) return;
      const onFrame = (frame: Frame): void =>
        frameNumbers.has(frame.number) ? writer.addFrame(frame, name) : undefined;
      await readCapture(input, new IngestCounters(), jobContext, {
        onFrame,
        afterChunk: () => file.writeFile(writer.takeBytes()),
      });
    };
    try {
      for (const [captureIndex, source] of captures.entries()) {
        await copyFromCapture(source, captureIndex).catch((error: unknown) => {
          jobContext.signal?.throwIfAborted();
          throw new Error(`${source.name}: ${formatError(error)}`, { cause: error });
        });
      }
    } finally {
      await file.close();
    }
    if (writer.packetCount === 0) throw new Error('the captures hold no packets of these flows');
    return writer.packetCount;
  });
}
