import fs from 'node:fs';
import path from 'node:path';
import { Random } from '../../../main/ml/random.ts';

export const TUNNEL_SERVER = '203.0.113.77';
const HEADER = 'start,src_ip,src_port,dst_ip,dst_port,proto,packets,bytes,src_bytes,dst_bytes,duration,byte_basis';

interface FlowSpec {
  server: string;
  packets: number;
  sent: number;
  received: number;
  seconds: number;
}

/** Writes a Nightjar flow table with one row per spec, one second apart. */
export function saveFlows(directory: string, specs: FlowSpec[], name = 'flows.csv') {
  const lines = specs.map(({ server, packets, sent, received, seconds }, index) => {
    const start = new Date(Date.UTC(2026, 2, 10, 9, 0, index)).toISOString();
    const endpoints = [`10.0.0.${1 + (index % 8)}`, 20_000 + index, server, 443, 6];
    return [start, ...endpoints, packets, sent + received, sent, received, seconds, 'payload'].join();
  });
  const file = path.join(directory, name);
  fs.writeFileSync(file, [HEADER, ...lines, ''].join('\n'));
  return file;
}

/** Generates downloads and a fraction of uploads to `TUNNEL_SERVER`, which built-in detection does not flag. */
export function createOfficeFlowSpecs(count: number, tunnelFraction = 0.35, seed = 1): FlowSpec[] {
  const random = new Random(seed);
  const randomInRange = (low: number, high: number) => low + random.below(high - low);
  return Array.from({ length: count }, () => {
    const isTunnel = random.next() < tunnelFraction;
    const smallBytes = randomInRange(300, 2000);
    const largeBytes = randomInRange(20_000, 90_000);
    return {
      server: isTunnel ? TUNNEL_SERVER : `198.51.100.${randomInRange(1, 200)}`,
      packets: randomInRange(20, 90),
      sent: isTunnel ? largeBytes : smallBytes,
      received: isTunnel ? smallBytes : largeBytes,
      seconds: randomInRange(1, 9),
    };
  });
}
