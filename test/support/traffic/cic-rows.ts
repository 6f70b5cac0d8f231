import { Random } from '../../../main/ml/random.ts';
import { writeTempFile } from '../temp-files.ts';

export type Row = Record<string, string | number>;

export function formatCsv(rows: Row[]) {
  return [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells}\n`).join('');
}

export function writeTempCsv(rows: Row[]) {
  return writeTempFile('flows.csv', formatCsv(rows));
}

/**
 * Generates CICFlowMeter rows for `captureCount` hourly captures. 90% of the rows are DNS lookups that are alike in
 * every class, so only the host's other flows distinguish a call (small UDP packets) from a download (large TCP
 * packets). The calls are labelled VPN.
 */
export function createLabelledCicRows(captureCount: number, seed: number): Row[] {
  const random = new Random(seed);
  return Array.from({ length: captureCount * 40 }, (_, row) => {
    const capture = Math.floor(row / 40);
    const step = row % 40;
    const isCall = capture % 2 === 0;
    const isLookup = step % 10 > 0;
    const packets = isLookup ? 1 : 500 + random.below(500);
    const size = (isLookup ? 40 : isCall ? 100 : 1200) + random.below(60);
    const start = Date.UTC(2024, seed, 13, capture, 0, step * 3);
    return {
      'Flow ID': `flow-${row}`,
      'Src IP': `10.${seed}.0.${capture + 1}`,
      'Src Port': 40_000 + row,
      'Dst IP': isLookup ? '192.0.2.53' : `198.51.${capture}.${step + 1}`,
      'Dst Port': isLookup ? 53 : 443,
      Protocol: isLookup || isCall ? 17 : 6,
      Timestamp: new Date(start).toISOString(),
      'Flow Duration': (isLookup ? 1e4 : 2e7) + random.below(1e4),
      'Total Fwd Packet': packets,
      'Total Bwd packets': packets,
      'Total Length of Fwd Packet': packets * (40 + random.below(60)),
      'Total Length of Bwd Packet': packets * size,
      'Idle Mean': start * 1000,
      Label: isCall ? 'VPN' : 'Non-VPN',
      Category: isCall ? 'VOIP' : 'File-Transfer',
      Capture: `capture-${capture}`,
    };
  });
}
