import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import { CATEGORIES } from '../../../main/shared/flows/verdicts.ts';
import { WEB_RANGES } from '../addresses.ts';
import { createCertificate } from '../certificates.ts';
import { type Host, MASQUERADE_COMMANDS } from '../network.ts';
import {
  BASIC_WORKLOADS,
  buildRouteCommands,
  chooseServerPort,
  createServerHost,
  defineCarrier,
  type RecordingContext,
  runWorkload,
} from './carrier.ts';

/** Starts stunnel on the server and the client, and returns the address that the client connects to. */
async function wrapInTls(context: RecordingContext, server: Host, port: number) {
  const { sandbox, client, rng } = context;
  const { cert, key } = await createCertificate(sandbox, 'cover', rng.pick(['ec', 'rsa']), rng.drawInteger(0, 100));
  const endpoints = [
    [server, ['accept = 0.0.0.0:993', `connect = 127.0.0.1:${port}`, `cert = ${cert}`, `key = ${key}`]],
    [client, ['client = yes', `accept = 127.0.0.1:${port}`, `connect = ${server.address}:993`]],
  ] as const;
  for (const [{ namespace }, lines] of endpoints) {
    const file = sandbox.writeFile(`${namespace}.conf`, [
      'foreground = yes',
      'syslog = no',
      'pid =',
      '[vpn]',
      ...lines,
    ]);
    sandbox.startProcess(namespace, namespace, `stunnel ${file}`);
    await sandbox.waitForLog(namespace, 'Configuration successful');
  }
  return '127.0.0.1';
}

async function recordOpenVpn(context: RecordingContext, transport: 'udp' | 'tcp', isWrappedInTls = false) {
  const { sandbox, client, rng, chooseSetting } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 1194);
  const remote = isWrappedInTls ? await wrapInTls(context, server, port) : server.address;
  const cipher = chooseSetting(
    'cipher',
    ['AES-256-GCM', 'AES-128-GCM', 'AES-256-CBC'],
    ['CHACHA20-POLY1305', 'AES-128-CBC', 'AES-256-GCM'],
  );
  const control = chooseSetting('control', ['tls-crypt', 'tls-auth', 'none']);
  const commonOptions = [
    ...[
      'dev tun',
      'disable-dco',
      `data-ciphers ${cipher}`,
      `auth ${chooseSetting('digest', ['SHA1', 'SHA256'], ['SHA256', 'SHA512'])}`,
    ],
    control === 'none' ? '' : `${control} control.key`,
  ];
  const createIdentity = async (name: string) => {
    const { cert, key } = await createCertificate(sandbox, name, rng.pick(['ec', 'rsa']), rng.drawInteger(0, 60));
    const fingerprint = new X509Certificate(fs.readFileSync(cert)).fingerprint256;
    return { certificateOptions: [`cert ${cert}`, `key ${key}`], fingerprintOption: `peer-fingerprint ${fingerprint}` };
  };
  const serverIdentity = await createIdentity('server');
  const clientIdentity = await createIdentity('client');
  sandbox.writeFile('server.conf', [
    ...[
      ...commonOptions,
      ...serverIdentity.certificateOptions,
      clientIdentity.fingerprintOption,
      'dh none',
      'topology subnet',
      'server 10.200.0.0 255.255.255.0',
    ],
    ...[`proto ${transport}4`, `port ${port}`, `keepalive ${chooseSetting('keepalive', [10, 20], [5, 15])} 120`],
  ]);
  sandbox.writeFile('client.conf', [
    ...[
      ...commonOptions,
      ...clientIdentity.certificateOptions,
      serverIdentity.fingerprintOption,
      'client',
      'nobind',
      `remote ${remote} ${port} ${transport}4`,
    ],
    ...WEB_RANGES.map((range) => `route ${range.replace('/24', ' 255.255.255.0')}`),
  ]);
  await sandbox.runShell(server.namespace, [...MASQUERADE_COMMANDS, 'openvpn --genkey secret control.key']);
  for (const [name, host] of Object.entries({ server, client })) {
    sandbox.startProcess(host.namespace, name, `openvpn --config ${name}.conf`);
    await sandbox.waitForLog(name, 'Initialization Sequence Completed');
  }
  return runWorkload(context);
}

export const openvpnUdp = defineCarrier('vpn', CATEGORIES, (context) => recordOpenVpn(context, 'udp'));
export const openvpnTcp = defineCarrier('vpn', CATEGORIES, (context) => recordOpenVpn(context, 'tcp'));
export const openvpnInTls = defineCarrier('vpn', BASIC_WORKLOADS, (context) => recordOpenVpn(context, 'tcp', true));

/** With a shared key there is no handshake and no opcode: every byte is random. */
export const openvpnStatic = defineCarrier('vpn', BASIC_WORKLOADS, async (context) => {
  const { sandbox, client } = context;
  const server = await createServerHost(context);
  const commonOptions = `openvpn --dev tun --disable-dco --secret key --cipher AES-256-CBC --ping 10`;
  const port = chooseServerPort(context, 1194);
  await sandbox.runShell(server.namespace, [...MASQUERADE_COMMANDS, 'openvpn --genkey secret key']);
  sandbox.startProcess(
    server.namespace,
    'server',
    `${commonOptions} --proto udp4 --port ${port} --ifconfig 10.200.0.1 10.200.0.2`,
  );
  sandbox.startProcess(
    client.namespace,
    'client',
    `${commonOptions} --nobind --remote ${server.address} ${port} udp4 --ifconfig 10.200.0.2 10.200.0.1`,
  );
  await sandbox.waitForLog('client', 'Initialization Sequence Completed');
  await sandbox.runShell(client.namespace, buildRouteCommands('10.200.0.1'));
  return runWorkload(context);
});
