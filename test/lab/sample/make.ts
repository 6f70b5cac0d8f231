// `npm run sample -- FOLDER...`: builds the sample capture of one office's morning from the lab's recordings. See
// docs/lab.md.
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { getResourcePath } from '../../../main/platform/paths.ts';
import { listRecordings, type Recording } from '../manifest.ts';
import { createRng } from '../rng.ts';
import { encodePcap, FRAME_OFFSETS, readFrames, updateChecksums } from './frames.ts';
import { type HostActivity, OFFICE, SAMPLE_DATE } from './office.ts';
import { zeroCiphertext } from './zero-ciphertext.ts';

const MAX_BYTES = 5e6;
const MAX_FRAMES = { benign: 1300, tunnel: 3000 };
const ROUTER_MAC = Buffer.from('020000000001', 'hex');

const recordings = process.argv
  .slice(2)
  .flatMap(listRecordings)
  .sort((a, b) => b.until - b.from - (a.until - a.from));
const useCounts = new Map<string, number>();

/** Cycles through the matching recordings, longest first. */
function takeNextRecording(recordingKey: string) {
  const candidates = recordings.filter(({ kind, workload }) => `${kind}.${workload}` === recordingKey);
  if (candidates.length === 0) throw new Error(`There is no recording of ${recordingKey}`);
  const useCount = useCounts.get(recordingKey) ?? 0;
  useCounts.set(recordingKey, useCount + 1);
  return candidates[useCount % candidates.length];
}

const encodeOctets = (address: string) => Buffer.from(address.split('.').map(Number));

/** Rewrites a recording for another host and start time, with new source ports. */
function rewriteRecording(recording: Recording, host: string, startTime: string, server?: string) {
  const rng = createRng(`${host} ${startTime}`);
  const frames = readFrames(recording.file).slice(0, MAX_FRAMES[recording.verdict === 'benign' ? 'benign' : 'tunnel']);
  zeroCiphertext(frames);
  const timeShiftUs = Date.parse(`${SAMPLE_DATE}T${startTime}Z`) * 1000 + rng.drawInteger(0, 50e6) - frames[0].time;
  const client = encodeOctets(recording.client);
  const portShift = rng.drawInteger(0, 16_383);
  for (const { bytes } of frames) {
    const isOutbound = client.equals(bytes.subarray(FRAME_OFFSETS.source, FRAME_OFFSETS.destination));
    const [clientSide, serverSide] = isOutbound ? [0, 1] : [1, 0];
    encodeOctets(`2.0.${host}`).copy(bytes, 6 * serverSide);
    ROUTER_MAC.copy(bytes, 6 * clientSide);
    encodeOctets(host).copy(bytes, FRAME_OFFSETS.source + 4 * clientSide);
    const portOffset = FRAME_OFFSETS.transport + 2 * clientSide;
    bytes.writeUInt16BE(49_152 + ((bytes.readUInt16BE(portOffset) + portShift) % 16_384), portOffset);
    if (server) {
      const [address, serverPort] = server.split(':');
      encodeOctets(address).copy(bytes, FRAME_OFFSETS.source + 4 * serverSide);
      bytes.writeUInt16BE(Number(serverPort), FRAME_OFFSETS.transport + 2 * serverSide);
    }
    updateChecksums(bytes);
  }
  return frames.map(({ time, bytes }) => ({ time: time + timeShiftUs, bytes }));
}

function buildActivityFrames(host: string, [recordingKey, startTimes, server]: HostActivity) {
  return startTimes
    .split(' ')
    .flatMap((startTime) => rewriteRecording(takeNextRecording(recordingKey), host, startTime, server));
}

const frames = Object.entries(OFFICE).flatMap(([host, activities]) =>
  activities.flatMap((activity) => buildActivityFrames(host, activity)),
);
const sample = zlib.gzipSync(encodePcap(frames.sort((a, b) => a.time - b.time)), { level: 9 });
if (sample.length > MAX_BYTES)
  throw new Error(`The sample would take ${sample.length} bytes, which is over ${MAX_BYTES}`);
const file = getResourcePath('sample/office.pcap.gz');
fs.mkdirSync(path.dirname(file), { recursive: true });
fs.writeFileSync(file, sample);
console.log(`${file}: ${frames.length} packets, ${sample.length} bytes`);
