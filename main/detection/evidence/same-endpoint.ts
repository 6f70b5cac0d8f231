import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import { UDP } from '../../shared/flows/protocols.ts';
import { memoize } from '../../shared/memoize.ts';
import type { Analyzer, DetectionContext, Finding } from '../analyzer.ts';
import { createFindingFactory, getNumberOrNaN } from './analyzer-support.ts';
import { FIRST_PAYLOAD_COLUMNS, isCiphertext } from './ciphertext.ts';
import { FlowSet } from './host-correlation.ts';

/**
 * Findings of these kinds concern one connection or name, so they do not transfer to other flows to the same server.
 */
const NON_TRANSFERABLE_KINDS = /^(?:gre|onion-name|i2p-name|sensor-alert|tor-relay|tunnel-port|warp)$/;
const MIN_CONFIDENCE = 0.55;
const MIN_PACKETS = 4;

const getSameEndpointFinding = memoize(({ verdict, service, reason }: Finding) => {
  const text = `Another flow between this host and the same server and port was recognised as ${service}.`;
  return createFindingFactory('same-endpoint', verdict)(service, Math.min(0.6, reason.confidence), text);
}, 1024);

const getSameServerFinding = memoize((service: string) => {
  const text = `The flow is unreadable, and another between this host and the same server was recognised as ${service}.`;
  return createFindingFactory('same-server', 'vpn')(service, MIN_CONFIDENCE, text);
});

function findTransferableFinding(context: DetectionContext, flow: number): Finding | undefined {
  const isTransferable = ({ reason }: Finding): boolean =>
    reason.basis === 'observation' && reason.confidence >= MIN_CONFIDENCE && !NON_TRANSFERABLE_KINDS.test(reason.kind);
  return context.getFindings(flow).find(isTransferable);
}

function hasTraffic(batch: FlowBatch, row: number): boolean {
  return getNumberOrNaN(batch, 'packets', row) >= MIN_PACKETS && getNumberOrNaN(batch, 'bytes', row) > 0;
}

function lacksServerName({ texts }: FlowBatch, row: number): boolean {
  const name = getText(texts.server_name, row);
  return name === null || name === getText(texts.dst_ip, row);
}

/** True for an encrypted flow without a server name or an ALPN. A browser sends both. */
function isUnidentified(batch: FlowBatch, row: number): boolean {
  const isEncrypted =
    (getText(batch.texts.app, row) ?? 'tls') === 'tls' || getText(batch.texts.signs, row) === 'upgraded';
  return isEncrypted && (lacksServerName(batch, row) || getText(batch.texts.alpn, row) === '');
}

/** Random UDP payloads, or TLS without SNI and ALPN. */
function isPossibleDataChannel(batch: FlowBatch, row: number): boolean {
  if (getNumberOrNaN(batch, 'proto', row) === UDP) return isCiphertext(batch, row);
  return getText(batch.texts.alpn, row) === '' && lacksServerName(batch, row);
}

/** SoftEther and tinc, among others, agree on keys at one port and send their packets to another. */
function reportChannels(channels: number[], confirmedFlows: number[], context: DetectionContext): void {
  const getAddressPairKey = (flow: number): string =>
    `${context.getEndpoints(flow).host} ${context.getEndpoints(flow).peer}`;
  const vpns = Map.groupBy(
    confirmedFlows.filter((flow) => findTransferableFinding(context, flow)?.verdict === 'vpn'),
    getAddressPairKey,
  );
  for (const flow of vpns.size > 0 ? channels : []) {
    const [other] = vpns.get(getAddressPairKey(flow)) ?? [];
    const finding =
      other !== undefined && !findTransferableFinding(context, flow) && findTransferableFinding(context, other);
    if (finding) context.report(flow, getSameServerFinding(finding.service));
  }
}

/**
 * Propagates a finding to the host's unidentified flows to the same endpoint, such as midstream captures and resumed
 * sessions.
 */
export const sameEndpointAnalyzer: Analyzer = {
  requiredColumns: ['app', 'server_name', 'alpn', ...FIRST_PAYLOAD_COLUMNS],
  createSession(context) {
    const unidentifiedFlows = new FlowSet();
    const channels: number[] = [];
    return {
      processBatch(batch, firstFlow) {
        unidentifiedFlows.add(firstFlow, batch.length, (row) => hasTraffic(batch, row) && isUnidentified(batch, row));
        if (!batch.texts.alpn && !batch.numbers.src_randomness) return;
        for (let row = 0; row < batch.length; row++)
          if (isPossibleDataChannel(batch, row) && hasTraffic(batch, row)) channels.push(firstFlow + row);
      },
      finalize() {
        const confirmedFlows = [...context.listReportedFlows()].filter((flow) =>
          findTransferableFinding(context, flow),
        );
        for (const [flow, [other]] of unidentifiedFlows.joinOnEndpoints(context, confirmedFlows)) {
          const finding = findTransferableFinding(context, other);
          if (finding && !findTransferableFinding(context, flow)) context.report(flow, getSameEndpointFinding(finding));
        }
        reportChannels(
          channels.filter((flow) => !context.isGateway(context.getEndpoints(flow).host ?? '::')),
          confirmedFlows,
          context,
        );
      },
    };
  },
};
