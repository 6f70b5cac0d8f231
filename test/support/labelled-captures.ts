// Evaluates a tool's verdicts against the public labelled captures.
import fs from 'node:fs';
import { canonicalizeAddress } from '../../main/shared/flows/addresses.ts';
import { getRealDataPath } from './real-data.ts';

const PROTOCOLS: Record<string, number> = { TCP: 6, UDP: 17, ESP: 50, AH: 51, ICMP: 1, GRE: 47 };

export interface FlowVerdict {
  proto: number;
  src_ip: string;
  src_port: number | null;
  dst_ip: string;
  dst_port: number | null;
  verdict: string;
}

/** Returns the same key for both directions. */
function getFlowKey({ proto, src_ip, src_port, dst_ip, dst_port }: Omit<FlowVerdict, 'verdict'>) {
  return [
    proto,
    ...[`${canonicalizeAddress(src_ip)} ${src_port ?? 0}`, `${canonicalizeAddress(dst_ip)} ${dst_port ?? 0}`].sort(),
  ].join(' ');
}

function readLabels() {
  const lines = fs.readFileSync(getRealDataPath('captures/labelled/flows.csv'), 'utf8').trim().split(/\r?\n/).slice(1);
  return lines.map((line) => {
    const [file, proto, src_ip, sourcePort, dst_ip, destinationPort, packets, , , kind, , role] = line.split(',');
    const key = getFlowKey({
      proto: PROTOCOLS[proto] ?? -1,
      src_ip,
      src_port: Number(sourcePort),
      dst_ip,
      dst_port: Number(destinationPort),
    });
    return { file, key, packets: Number(packets), kind, role };
  });
}

/** Joins each labelled flow with the tool's verdict. If the tool split a flow, it is flagged if any part is. */
export async function evaluateLabelledCaptures(
  classifyCapture: (file: string) => FlowVerdict[] | Promise<FlowVerdict[]>,
) {
  const flows = readLabels();
  const verdicts = new Map<string, string>();
  for (const file of new Set(flows.map((flow) => flow.file))) {
    for (const row of await classifyCapture(getRealDataPath(`captures/labelled/${file}`))) {
      if (row.verdict !== 'benign') verdicts.set(`${file} ${getFlowKey(row)}`, row.verdict);
    }
  }
  const results = flows.map((flow) => ({ ...flow, verdict: verdicts.get(`${flow.file} ${flow.key}`) ?? 'benign' }));
  return {
    /** Tunnels of 10 packets or more. */
    tunnels: (kind: string) =>
      results.filter((flow) => flow.kind === kind && flow.role === 'tunnel' && flow.packets >= 10),
    ordinary: results.filter((flow) => flow.kind === 'benign'),
    providers: results.filter((flow) => flow.role === 'provider-api'),
  };
}
