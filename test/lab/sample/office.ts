/**
 * A `kind.workload` of the lab, replayed at each of the space-separated start times. `server` replaces the remote
 * endpoint.
 */
export type HostActivity = [recordingKey: string, startTimes: string, server?: string];

export const SAMPLE_DATE = '2026-03-10';

const PARTNER_VPN = '203.0.113.200:1194';
const HOME_VPN = '198.51.100.201:51820';
const HOME_PROXY = '203.0.113.87:8388';
const BUILDING_SERVICE = '198.51.100.9:5684';

/** A working morning. Everyone reads mail and browses, there is a call at half past nine, and six hosts use tunnels. */
export const OFFICE: Record<string, HostActivity[]> = {
  '10.20.1.11': [
    ['direct.email', '08:31 10:48'],
    ['direct.browsing', '08:44 10:05 11:37'],
    ['direct.voip', '09:30'],
  ],
  '10.20.1.14': [
    ['direct.chat', '08:52'],
    ['direct.browsing', '09:08 11:12'],
    ['direct.voip', '09:30'],
    ['quic.browsing', '10:26'],
  ],
  '10.20.1.17': [
    ['direct.email', '09:02'],
    ['direct.browsing', '09:51 10:57'],
    ['direct.audio-streaming', '10:15'],
  ],
  '10.20.1.23': [
    ['direct.email', '08:38'],
    ['direct.browsing', '08:57 10:02'],
    ['tor.browsing', '10:21 10:39'],
    ['tor.chat', '10:52'],
    ['tor.file-transfer', '11:24'],
  ],
  '10.20.1.26': [
    ['direct.browsing', '08:35 09:46'],
    ['direct.chat', '10:10'],
    ['direct.file-transfer', '11:05'],
  ],
  '10.20.1.32': [
    ['direct.browsing', '08:49'],
    ['wireguard.email', '09:12', HOME_VPN],
    ['wireguard.browsing', '10:08', HOME_VPN],
    ['wireguard.video-streaming', '11:41', HOME_VPN],
  ],
  '10.20.2.41': [
    ['ssh.shell', '08:41 10:33'],
    ['ssh.copy', '09:57'],
    ['curl.browsing', '09:20 11:18'],
    ['direct.chat', '09:05'],
  ],
  '10.20.2.45': [
    ['direct.browsing', '09:15 11:50'],
    ['ssh.shell', '09:41'],
    ['shadowsocks.browsing', '10:44 11:29', HOME_PROXY],
  ],
  '10.20.2.52': [
    ['direct.browsing', '09:24'],
    ['direct.email', '09:58'],
    ['i2p-ntcp2.browsing', '11:08'],
  ],
  '10.20.3.61': [
    ['direct.browsing', '08:33'],
    ['openvpn-udp.email', '08:46', PARTNER_VPN],
    ['openvpn-udp.voip', '09:30', PARTNER_VPN],
    ['openvpn-udp.browsing', '11:01', PARTNER_VPN],
  ],
  '10.20.3.64': [
    ['direct.browsing', '09:03 11:33'],
    ['openvpn-udp.chat', '09:48', PARTNER_VPN],
    ['quic.browsing', '10:50'],
  ],
  '10.20.9.5': [
    ['dtls.telemetry', '08:30 10:30', BUILDING_SERVICE],
    ['curl.browsing', '09:00 11:00'],
  ],
};
