/* eslint-disable no-control-regex -- the patterns match bytes */
import type { Inspector } from '../capture/packet.ts';
import { createStaticInspector, type Dissector, hasPort, readPayloadPrefix } from './dissector.ts';
import { HttpRecorder } from './events/http-recorder.ts';
import { SshRecorder } from './events/ssh-recorder.ts';

/** Matches the start of a protocol's first payload. A weak pattern lists ports, and applies only on those. */
type Signature = [app: string, pattern: RegExp, ...ports: number[]];

const SIGNATURE_BYTES = 48;

const TCP_SIGNATURES: Signature[] = [
  ['pptp', /^..\x00\x01\x1a\x2b\x3c\x4d\x00[\x01-\x0f]/s],
  ['tinc', /^0 [\w^?]{1,40} 17(?:\.\d+)?\n/],
  ['ipsec', /^IKETCP/],
  ['i2p', /^HELLO VERSION(?: M(?:IN|AX)=3|\n)/],
  ['http', /^HTTP\/1\.[01] \d{3}|^PRI \* HTTP\/2/],
  ['ssh', /^SSH-[12]\.\d+-/],
  ['bittorrent', /^\x13BitTorrent protocol/],
  ['smtp', /^220[ -].*SMTP|^(?:EHLO|HELO) /i],
  ['smtp', /^220[ -]/, 25, 587, 2525],
  ['ftp', /^220[ -]/],
  ['pop3', /^\+OK /],
  ['imap', /^\* (?:OK|PREAUTH) /],
  ['xmpp', /^<\?xml |^<stream:stream/],
  ['irc', /^(?:NICK|CAP LS) /],
  ['sip', /^[A-Z]+ sips?:|^SIP\/2\.0 /],
  ['rtsp', /^[A-Z_]+ rtsp:|^RTSP\/1\.0 /],
  ['rtmp', /^\x03/, 1935],
  ['smb', /^\x00...[\xfd-\xff]SMB/s],
  ['dcerpc', /^\x05\x00[\x00-\x13].\x10\x00\x00\x00/s],
  ['rdp', /^\x03\x00...\xe0\x00\x00/s],
  ['h323', /^\x03\x00..\x08\x02/s],
  ['vnc', /^RFB 00\d\.\d{3}/],
  ['telnet', /^(?:\xff[\xfb-\xfe].){2}/s],
  ['rsync', /^@RSYNCD:/],
  ['sunrpc', /^\x80.{7}\x00{7}\x02\x00\x01\x86/s],
  ['kerberos', /^\x00\x00..[\x6a-\x6d\x7e]/s, 88],
  ['ldap', /^\x30/, 389, 3268],
  ['mysql', /^..\x00\x00\x0a\d+\.\d/s],
  ['postgresql', /^\x00\x00..(?:\x00\x03\x00\x00|\x04\xd2\x16[\x2f\x30])/s],
  ['tds', /^\x12\x01\x00/, 1433],
  ['redis', /^\*\d+\r\n\$/],
  ['mqtt', /^\x10.{1,3}\x00(?:\x04MQTT|\x06MQIsdp)/s],
  ['amqp', /^AMQP[\x00-\x03]/],
  ['bitcoin', /^\xf9\xbe\xb4\xd9/],
  ['edonkey', /^[\xe3\xc5]..\x00\x00[\x01\x4c]/s],
  ['whatsapp', /^(?:ED\x00\x01|WA[\x01-\x06][\x00-\x05])/],
  ['telegram', /^(?:\xee{4}|\xdd{4})/],
  ['spotify', /^\x00\x04\x00\x00...[\x0e\x0f]\x50/s],
  ['stun', /^(?:..)?[\x00\x01]...\x21\x12\xa4\x42/s],
];

const UDP_SIGNATURES: Signature[] = [
  ['softether', /^IP=[\d.:a-f]+,PORT=\d+/i],
  // A SoftEther PACK: an element count, then the first element's length-prefixed name.
  ['softether', /^\x00\x00\x00[\x01-\x40]\x00\x00\x00.(?:host_name|hostname|opcode|tran_id|token|svc_name|ddns_fqdn)/s],
  ['bittorrent', /^d1:[are]d?\d|^d2:ip(?:6|18):|^\x00\x00\x04\x17\x27\x10\x19\x80|^BT-SEARCH /],
  ['ssdp', /^(?:M-SEARCH|NOTIFY) \* HTTP|^HTTP\/1\.1 200/],
  ['sip', /^[A-Z]+ (?:sips?|tel):|^SIP\/2\.0 /],
  ['dhcp', /^[\x01\x02]\x01\x06/, 67, 68],
  ['dhcpv6', /^[\x01-\x0d]/, 546, 547],
  ['ntp', /^[\x0b\x13\x19-\x1d\x21-\x25\xd9\xdb\xdc\xe3\xe4].{47}/s, 123],
  ['netbios', /^[\x10-\x12]/, 138],
  ['snmp', /^\x30.{1,3}\x02\x01[\x00\x01\x03][\x04\x30]/s],
  ['ldap', /^\x30/, 389],
  ['kerberos', /^[\x6a-\x6d\x7e]/, 88],
  ['syslog', /^<\d{1,3}>/],
  ['tftp', /^\x00[\x01\x02][ -~]+\x00(?:octet|netascii)/i],
  ['sunrpc', /^.{4}\x00{7}\x02\x00\x01\x86/s],
  ['radius', /^[\x01-\x05\x0b].[\x00-\x10][^\x00]/s, 1812, 1813],
  ['netflow', /^\x00[\x05\x09\x0a]/, 2055, 4739, 9995, 9996],
  ['teamspeak', /^TS3INIT1/],
  ['dropbox', /^\{"host_int"/],
  ['ws-discovery', /^<\?xml /, 3702],
  ['teredo', /^(?:\x60|\x00[\x00\x01])/, 3544],
];

const EVENT_RECORDERS: Partial<Record<string, () => Inspector>> = {
  http: () => new HttpRecorder(),
  ssh: () => new SshRecorder(),
};

function createSignatureDissector(signatures: Signature[]): Dissector {
  const matchers = signatures.map(([app, pattern, ...ports]) => ({
    inspector: { ...createStaticInspector(app), createEventRecorder: EVENT_RECORDERS[app] },
    pattern,
    ports,
  }));
  return (packet, flow) => {
    const prefix = readPayloadPrefix(packet, SIGNATURE_BYTES);
    for (const { inspector, pattern, ports } of matchers) {
      if ((ports.length === 0 || ports.some((port) => hasPort(flow, port))) && pattern.test(prefix)) return inspector;
    }
    return null;
  };
}

export const dissectTcpSignature: Dissector = createSignatureDissector(TCP_SIGNATURES);
export const dissectUdpSignature: Dissector = createSignatureDissector(UDP_SIGNATURES);
