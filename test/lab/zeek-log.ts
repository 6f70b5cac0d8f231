import type { Row } from '../support/flow-rows.ts';

const TRANSPORTS: Partial<Record<number, string>> = { 6: 'tcp', 17: 'udp' };
const SERVICES: Partial<Record<string, string>> = { tls: 'ssl', dns: 'dns' };

/** The conn, ssl and dns records that Zeek logs by default, in JSON: no fingerprint, and under TLS 1.3 no certificate or ALPN. */
export function formatZeekLog(flows: Row[]) {
  const records = flows.flatMap((flow, index) => {
    const commonFields = {
      ...{ ts: flow.start / 1e6, uid: `C${index}` },
      ...{ 'id.orig_h': flow.src_ip, 'id.orig_p': flow.src_port, 'id.resp_h': flow.dst_ip, 'id.resp_p': flow.dst_port },
    };
    const conn = {
      ...{ _path: 'conn', ...commonFields, proto: TRANSPORTS[flow.proto], service: SERVICES[flow.app] },
      ...{ duration: flow.duration / 1e6, orig_bytes: flow.src_bytes, resp_bytes: flow.dst_bytes },
      ...{ orig_pkts: flow.src_packets, resp_pkts: flow.dst_packets },
    };
    if (flow.app === 'dns')
      return [conn, { _path: 'dns', ...commonFields, proto: conn.proto, query: flow.server_name }];
    if (flow.app !== 'tls') return [conn];
    const version = flow.tls_version?.replace(/^TLS 1\./, 'TLSv1');
    const negotiatedFields = {
      version,
      cipher: flow.tls_cipher,
      curve: flow.tls_curve,
      resumed: false,
      established: true,
    };
    return [conn, { _path: 'ssl', ...commonFields, ...negotiatedFields, server_name: flow.server_name }];
  });
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}
