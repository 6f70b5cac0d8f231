import { WORKLOADS } from '../workloads/workloads.ts';
import { bittorrent } from './bittorrent.ts';
import { type Carrier, defineCarrier, runWorkload } from './carrier.ts';
import { i2pNtcp2, i2pSsu2 } from './i2p.ts';
import { ipsec } from './ipsec.ts';
import { curl, dtls, quic, ssh } from './look-alikes.ts';
import { openvpnInTls, openvpnStatic, openvpnTcp, openvpnUdp } from './openvpn.ts';
import { nebula, tinc } from './overlays.ts';
import { shadowsocks, trojan, vmess } from './proxies.ts';
import { openconnect, softether } from './ssl-vpns.ts';
import { obfs4, tor } from './tor.ts';
import { wireguard } from './wireguard.ts';

export const CARRIERS: Record<string, Carrier> = {
  direct: defineCarrier('benign', Object.keys(WORKLOADS), runWorkload),
  shadowsocks,
  trojan,
  'openvpn-udp': openvpnUdp,
  'openvpn-tcp': openvpnTcp,
  wireguard,
  ipsec,
  'openvpn-in-tls': openvpnInTls,
  'openvpn-static': openvpnStatic,
  openconnect,
  softether,
  tinc,
  nebula,
  vmess,
  ssh,
  quic,
  dtls,
  curl,
  bittorrent,
  tor,
  obfs4,
  'i2p-ntcp2': i2pNtcp2,
  'i2p-ssu2': i2pSsu2,
};
