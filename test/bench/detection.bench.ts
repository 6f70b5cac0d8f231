// Detected tunnels and false positives on the public labelled captures, compared with ndpiReader.
import { execFileSync } from 'node:child_process';
import { parseJsonLines } from '../support/command.ts';
import { evaluateLabelledCaptures, type FlowVerdict } from '../support/labelled-captures.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

const captureOutput = ([command, ...args]: string[]) =>
  execFileSync(command, args, { stdio: 'pipe', maxBuffer: 2 ** 28 }).toString();

const FLOW_LINE_PATTERN =
  /^\s*\d+\s+(\S+) \[?([\w.:]+?)\]?:(\d+) <?-> \[?([\w.:]+?)\]?:(\d+) .*?\[proto: [\d.]+\/([^\]]+)\](.*)/gm;
const NDPI_PROTOCOLS: Record<string, number> = { TCP: 6, UDP: 17 };

/** nDPI puts Tor in its VPN category, so Tor is matched by protocol name first. */
function mapNdpiVerdict(protocol: string, details: string) {
  if (/\bTor\b/.test(protocol)) return 'tor';
  if (details.includes('[cat: VPN/')) return 'vpn';
  return /SOCKS|HTTP_Proxy|HTTP_Connect/.test(protocol) ? 'proxy' : 'benign';
}

function scanWithNdpi(file: string): FlowVerdict[] {
  const flows = [...captureOutput(['ndpiReader', '-i', file, '-v', '2']).matchAll(FLOW_LINE_PATTERN)].map(
    ([, proto, src_ip, sourcePort, dst_ip, destinationPort, protocol, details]) => ({
      proto: NDPI_PROTOCOLS[proto] ?? Number(proto),
      src_ip,
      src_port: Number(sourcePort),
      dst_ip,
      dst_port: Number(destinationPort),
      verdict: mapNdpiVerdict(protocol, details),
    }),
  );
  if (flows.length === 0) throw new Error(`no flow of ${file} was found in ndpiReader's output`);
  return flows;
}

async function evaluateDetector(scanFile: (file: string) => FlowVerdict[]) {
  const { tunnels, ordinary } = await evaluateLabelledCaptures(scanFile);
  const formatRecall = (kind: string) =>
    `${tunnels(kind).filter((flow) => flow.verdict === kind).length} of ${tunnels(kind).length}`;
  const falsePositiveCount = ordinary.filter((flow) => flow.verdict !== 'benign').length;
  return {
    Tor: formatRecall('tor'),
    VPN: formatRecall('vpn'),
    proxy: formatRecall('proxy'),
    'false alerts': `${falsePositiveCount} in ${ordinary.length}`,
  };
}

console.log(
  'Tunnels of 10 packets or more, named rightly, with no relay list. The rules were developed with these in view.',
);
console.table({
  Nightjar: await evaluateDetector((file) =>
    parseJsonLines(captureOutput([...NIGHTJAR_COMMAND, 'scan', file, '--format', 'json'])),
  ),
  ndpiReader: await evaluateDetector(scanWithNdpi),
});
const { seconds } = timeCommandRuns([...NIGHTJAR_COMMAND, 'scan', getRealDataPath('captures/labelled/tor/tor.pcap')], {
  runs: 5,
});
console.log(`A scan of a 150 kB capture: ${seconds} s`);
