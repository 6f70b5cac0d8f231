import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import type { Analyzer, DetectionContext, Finding } from '../analyzer.ts';
import { isLongFlow } from '../fusion.ts';
import {
  createFindingFactory,
  forEachTextMatch,
  getNumberOrNaN,
  hasProtocolTag,
  isNameLookup,
} from './analyzer-support.ts';
import { FlowSet } from './host-correlation.ts';

const createDtlsFinding = createFindingFactory('vpn-dtls', 'vpn');
const CISCO = createDtlsFinding(
  'AnyConnect',
  0.95,
  "The flow is DTLS in the pre-standard version that only Cisco's VPN speaks.",
);
const PAIRED = createDtlsFinding(
  'SSL VPN',
  0.7,
  'The host holds both TLS and DTLS to the same HTTPS port, outside any call, as AnyConnect and FortiClient do.',
);
const HTTPS_PORTS = [443, 4433, 8443, 10_443];
const MIN_PACKETS = 6;
/** A tunnel sends its acknowledgements upstream as data. A download from a web portal does not. */
const MIN_SENT_FRACTION = 0.04;

/** The first label of a company's remote-access gateway, such as vpn2 or emea-sslvpn. */
const GATEWAY =
  /^(?:[a-z0-9]+-)*(?:(?:ssl|ra)?-?vpn|(anyconnect)|(globalprotect)|(forticlient|fortivpn))(?:gw)?\d*(?:-[a-z0-9]+)*\.[^.]+\../;

/** Meraki's appliances take VPN clients under this name, and also forward ports to other servers. */
const MERAKI = /\.dynamic-m\.com$/;

function matchGatewayName(name: string): { hint: Finding; tunnel: Finding } | null {
  const match = GATEWAY.exec(name) ?? MERAKI.exec(name);
  if (!match || /\bapi\b/.test(name)) return null;
  const service = match[1] ? 'AnyConnect' : match[2] ? 'GlobalProtect' : match[3] ? 'FortiClient' : 'SSL VPN';
  const createFinding = createFindingFactory('vpn-gateway', 'vpn');
  return {
    hint: createFinding(
      service,
      0.2,
      `${name} is named like a VPN gateway, but this flow is too slight to be its tunnel.`,
    ),
    tunnel: createFinding(
      service,
      0.7,
      `The host kept a long, two-way TLS connection to ${name}, named like a VPN gateway.`,
    ),
  };
}

function reportGateways(batch: FlowBatch, firstFlow: number, context: DetectionContext): void {
  forEachTextMatch(batch.texts.server_name, matchGatewayName, (row, { hint, tunnel }) => {
    if (isNameLookup(getText(batch.texts.app, row))) return;
    const isBidirectional =
      getNumberOrNaN(batch, 'src_bytes', row) >= MIN_SENT_FRACTION * getNumberOrNaN(batch, 'bytes', row);
    context.report(
      firstFlow + row,
      isBidirectional && isLongFlow(context.getEndpoints(firstFlow + row)) ? tunnel : hint,
    );
  });
}

/** Reports a DTLS tunnel together with its TLS login and fallback connections. */
function reportTlsDtlsPairs(tlsFlows: FlowSet, dtlsFlows: number[], context: DetectionContext): void {
  const paired = new Set<number[]>();
  for (const [flow, tunnels] of tlsFlows.joinOnEndpoints(context, dtlsFlows)) {
    context.report(
      flow,
      context.getFindings(tunnels[0]).includes(CISCO) ? { ...PAIRED, service: CISCO.service } : PAIRED,
    );
    paired.add(tunnels);
  }
  for (const flow of [...paired].flat()) context.report(flow, PAIRED);
}

/** Detects SSL VPNs such as AnyConnect, FortiClient and GlobalProtect, which use ordinary TLS and DTLS. */
export const sslVpnAnalyzer: Analyzer = {
  requiredColumns: ['app', 'signs', 'server_name'],
  createSession(context) {
    const tlsFlows = new FlowSet();
    const dtlsFlows: number[] = [];
    return {
      processBatch(batch, firstFlow) {
        const { app, signs } = batch.texts;
        tlsFlows.add(firstFlow, batch.length, (row) => getText(app, row) === 'tls');
        forEachTextMatch(
          app,
          (name) => name === 'dtls',
          (row) => {
            const tags = getText(signs, row);
            if (hasProtocolTag(tags, 'cisco')) context.report(firstFlow + row, CISCO);
            if (hasProtocolTag(tags, 'webrtc') || hasProtocolTag(tags, 'media')) return;
            const hasTraffic = getNumberOrNaN(batch, 'packets', row) >= MIN_PACKETS;
            if (hasTraffic && HTTPS_PORTS.includes(getNumberOrNaN(batch, 'dst_port', row)))
              dtlsFlows.push(firstFlow + row);
          },
        );
        reportGateways(batch, firstFlow, context);
      },
      finalize: () => reportTlsDtlsPairs(tlsFlows, dtlsFlows, context),
    };
  },
};
