// `npm run lab:install`: installs the lab's programs from Debian, without starting their daemons.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';

const PACKAGES = [
  'iproute2 ethtool nftables vde-switch vde-wirefilter tcpdump dnsmasq-base openssl curl',
  'tor obfs4proxy i2pd microsocks shadowsocks-libev trojan openvpn wireguard-go wireguard-tools',
  'strongswan-charon strongswan-swanctl libcharon-extra-plugins libstrongswan-standard-plugins',
  'tinc nebula ocserv openconnect softether-vpnserver softether-vpnclient softether-vpncmd stunnel4 v2ray',
  'openssh-server openssh-client ngtcp2-client ngtcp2-server aria2',
].flatMap((line) => line.split(' '));

/** These must not start: Tor and i2pd would join their public networks. */
const SERVICES = [
  'tor i2pd shadowsocks-libev trojan openvpn strongswan-starter ssh',
  'tinc ocserv softether-vpnserver softether-vpnclient v2ray',
].flatMap((line) => line.split(' '));

/** Debian's packages run this before they start a service. Exit status 101 forbids the start. */
const POLICY_PATH = '/usr/sbin/policy-rc.d';

const runProgram = (program: string, ...args: string[]) => execFileSync(program, args, { stdio: 'inherit' });
const isService = (name: string) => fs.existsSync(`/lib/systemd/system/${name}.service`);

const newServices = SERVICES.filter((name) => !isService(name));
const hadPolicy = fs.existsSync(POLICY_PATH);
if (hadPolicy && SERVICES.some((name) => spawnSync(POLICY_PATH, [name, 'start']).status !== 101)) {
  throw new Error(`${POLICY_PATH} lets services start, so the lab's packages would start theirs`);
}
if (!hadPolicy) fs.writeFileSync(POLICY_PATH, '#!/bin/sh\nexit 101\n', { mode: 0o755 });
try {
  runProgram('apt-get', 'update');
  runProgram('apt-get', 'install', '-y', '--no-install-recommends', ...PACKAGES);
} finally {
  if (!hadPolicy) fs.rmSync(POLICY_PATH);
}
// Also disable the new services at boot. Services that were already installed are unchanged.
if (fs.existsSync('/run/systemd/system'))
  for (const name of newServices.filter(isService)) runProgram('systemctl', 'disable', name);
