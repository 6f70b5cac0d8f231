import { dissectQuicMidstream, dissectRtp, dissectUtp, type SeriesDissector } from './datagram-series.ts';
import type { Dissector } from './dissector.ts';
import { dissectDns } from './dns.ts';
import { dissectHttp } from './http.ts';
import { dissectNetflow } from './netflow.ts';
import { dissectTcpSignature, dissectUdpSignature } from './signatures.ts';
import { dissectDtls, dissectStun } from './tls/dtls.ts';
import { dissectQuic } from './tls/quic.ts';
import { dissectTls, dissectTlsMidstream } from './tls/tls.ts';
import { dissectEspInUdp, dissectIke } from './tunnels/ipsec.ts';
import { dissectL2tp } from './tunnels/l2tp.ts';
import { dissectOpenVpn } from './tunnels/openvpn.ts';
import { dissectNebula, dissectZeroTier } from './tunnels/overlays.ts';
import { dissectSocks } from './tunnels/socks.ts';
import { dissectSoftEtherOverDns } from './tunnels/softether.ts';
import { dissectTailscale, dissectWireGuard } from './tunnels/wireguard.ts';

export interface DissectorSet {
  /** Tried on each side's first payload, most common protocol first. */
  firstPayload: Dissector[];
  /** Tried on later payloads. Only dissectors that are unlikely to match random bytes belong here. */
  laterPayloads: Dissector[];
}

export const TCP_DISSECTORS: DissectorSet = {
  firstPayload: [dissectTls, dissectHttp, dissectSocks, dissectDns, dissectTcpSignature, dissectTlsMidstream],
  laterPayloads: [dissectTls, dissectTlsMidstream],
};

const ANY_DATAGRAM_DISSECTORS = [dissectQuic, dissectStun, dissectDtls, dissectIke, dissectTailscale, dissectNetflow];

export const UDP_DISSECTORS: DissectorSet = {
  firstPayload: [dissectSoftEtherOverDns, dissectDns, ...ANY_DATAGRAM_DISSECTORS, dissectL2tp, dissectUdpSignature],
  laterPayloads: ANY_DATAGRAM_DISSECTORS,
};

/** Tried on a UDP flow's first datagrams as a series, if no single-packet dissector matched. */
export const SERIES_DISSECTORS: SeriesDissector[] = [
  dissectWireGuard,
  dissectOpenVpn,
  dissectRtp,
  dissectEspInUdp,
  dissectNebula,
  dissectZeroTier,
  dissectUtp,
  dissectQuicMidstream,
];
