import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import { CATEGORIES } from '../../../main/shared/flows/verdicts.ts';
import { WEB_RANGES } from '../addresses.ts';
import { type Host, MASQUERADE_COMMANDS } from '../network.ts';
import { waitUntil } from '../sandbox.ts';
import { buildRouteCommands, chooseServerPort, createServerHost, defineCarrier, runWorkload } from './carrier.ts';

function createKeyPair() {
  const { d = '', x = '' } = generateKeyPairSync('x25519').privateKey.export({ format: 'jwk' });
  const [privateKey, publicKey] = [d, x].map((key) => Buffer.from(key, 'base64url').toString('base64'));
  return { privateKey, publicKey };
}

export const wireguard = defineCarrier('vpn', CATEGORIES, async (context) => {
  const { sandbox, client, chooseSetting } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 51820);
  const mtu = chooseSetting('tunnel_mtu', [1280, 1320, 1340], [1300, 1330]);
  const serverKeys = createKeyPair();
  const clientKeys = createKeyPair();

  async function startInterface({ namespace }: Host, address: string, settings: string[], commands: string[]) {
    const device = `w${namespace}`;
    const socket = `/var/run/wireguard/${device}.sock`;
    sandbox
      .startProcess(namespace, device, `wireguard-go --foreground ${device}`)
      .once('exit', () => fs.rmSync(socket, { force: true }));
    await waitUntil(socket, () => fs.existsSync(socket));
    await sandbox.runShell(namespace, [
      `wg setconf ${device} ${sandbox.writeFile(`${device}.conf`, ['[Interface]', ...settings])}`,
      `ip addr add ${address}/24 dev ${device}`,
      `ip link set ${device} mtu ${mtu} up`,
      ...commands,
    ]);
  }

  await startInterface(
    server,
    '10.200.0.1',
    [
      `PrivateKey=${serverKeys.privateKey}`,
      `ListenPort=${port}`,
      '[Peer]',
      `PublicKey=${clientKeys.publicKey}`,
      'AllowedIPs=10.200.0.2/32',
    ],
    MASQUERADE_COMMANDS,
  );
  await startInterface(
    client,
    '10.200.0.2',
    [
      ...[
        `PrivateKey=${clientKeys.privateKey}`,
        '[Peer]',
        `PublicKey=${serverKeys.publicKey}`,
        `AllowedIPs=${WEB_RANGES.join(',')}`,
      ],
      ...[`Endpoint=${server.address}:${port}`, `PersistentKeepalive=${chooseSetting('keepalive', [0, 25], [15, 30])}`],
    ],
    buildRouteCommands('10.200.0.1'),
  );
  return runWorkload(context);
});
