import { createCertificate } from '../certificates.ts';
import { MASQUERADE_COMMANDS } from '../network.ts';
import { waitUntil } from '../sandbox.ts';
import {
  BASIC_WORKLOADS,
  buildRouteCommands,
  chooseServerPort,
  configureDevice,
  createServerHost,
  defineCarrier,
  runWorkload,
} from './carrier.ts';

/** AnyConnect's protocol, with its DTLS channel or, as behind a strict firewall, over TLS only. */
export const openconnect = defineCarrier('vpn', BASIC_WORKLOADS, async (context) => {
  const { sandbox, client, rng, chooseSetting } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 443);
  const { cert, key } = await createCertificate(sandbox, 'server', rng.pick(['ec', 'rsa']), rng.drawInteger(0, 60));
  const { cert: clientCert, key: clientKey } = await createCertificate(sandbox, 'client', 'ec', 0);
  sandbox.writeFile('server.conf', [
    ...['auth = certificate', `ca-cert = ${clientCert}`, 'cert-user-oid = 2.5.4.3'],
    ...[`server-cert = ${cert}`, `server-key = ${key}`, `tcp-port = ${port}`, `udp-port = ${port}`],
    ...[`socket-file = ${sandbox.resolvePath('socket')}`, 'device = vpn', 'ipv4-network = 10.200.0.0/24', 'dpd = 30'],
  ]);
  await sandbox.runShell(server.namespace, MASQUERADE_COMMANDS);
  sandbox.startProcess(server.namespace, 'server', 'ocserv --foreground --debug 1 --config server.conf');
  await sandbox.waitForLog('server', 'sec-mod initialized');
  const options = [
    ...[`--cafile ${cert}`, `-c ${clientCert}`, `-k ${clientKey}`, '--interface vpn', '--script true'],
    ...[`--resolve node-0.server.example:${server.address}`, chooseSetting('channel', ['', '--no-dtls'])],
  ];
  sandbox.startProcess(client.namespace, 'client', `openconnect ${options.join(' ')} node-0.server.example:${port}`);
  await sandbox.waitForLog('client', 'Configured as');
  const address = /Configured as ([\d.]+)/.exec(sandbox.readLog('client'))?.[1] ?? '';
  await configureDevice(context, client, 'vpn', address, [
    'ip link set vpn mtu 1300',
    ...buildRouteCommands('10.200.0.1'),
  ]);
  return runWorkload(context);
});

/** SoftEther stores state in system directories, so each process gets private tmpfs mounts. */
const buildIsolatedCommand = (program: string) =>
  `sh -c 'for f in /run /var/lib /var/log; do mount -t tmpfs none $f; mkdir $f/softether; done; exec ${program} execsvc'`;

export const softether = defineCarrier('vpn', BASIC_WORKLOADS, async (context) => {
  const { sandbox, client } = context;
  const server = await createServerHost(context);
  const port = context.chooseSetting('port', [443, 992, 5555]);
  const endpoints = [
    { host: server, program: 'vpnserver', login: 'localhost:5555 /SERVER /ADMINHUB:DEFAULT' },
    { host: client, program: 'vpnclient', login: 'localhost /CLIENT' },
  ];
  const commands = [
    [
      'UserCreate user /GROUP:none /REALNAME:none /NOTE:none',
      'UserAnonymousSet user',
      'BridgeCreate DEFAULT /DEVICE:hub /TAP:yes',
    ],
    [
      'NicCreate a',
      `AccountCreate a /SERVER:${server.address}:${port} /HUB:DEFAULT /USERNAME:user /NICNAME:a`,
      'AccountConnect a',
    ],
  ];
  for (const [index, { host, program, login }] of endpoints.entries()) {
    sandbox.startProcess(host.namespace, program, buildIsolatedCommand(program));
    await waitUntil(program, async () => (await sandbox.runShell(host.namespace, ['ss -ltn'])).includes('LISTEN'));
    const script = sandbox.writeFile(`${program}.txt`, commands[index]);
    await sandbox.runShell(host.namespace, [`vpncmd ${login} /IN:${script} < /dev/null > ${program}-setup.log`]);
  }
  await configureDevice(context, server, 'tap_hub', '10.200.0.1', MASQUERADE_COMMANDS);
  await configureDevice(context, client, 'vpn_a', '10.200.0.2', buildRouteCommands('10.200.0.1'));
  const readAccountStatus = () => sandbox.runShell(client.namespace, ['vpncmd localhost /CLIENT /CMD AccountList']);
  await waitUntil('the session', async () => (await readAccountStatus()).includes('Connected'));
  return runWorkload(context);
});
