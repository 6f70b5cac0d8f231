import fs from 'node:fs';
import { CATEGORIES } from '../../../main/shared/flows/verdicts.ts';
import { WEB_RANGES } from '../addresses.ts';
import { type Host, MASQUERADE_COMMANDS } from '../network.ts';
import { waitUntil } from '../sandbox.ts';
import { createServerHost, defineCarrier, runWorkload } from './carrier.ts';

const PLUGINS = 'random nonce openssl pem pkcs1 x509 hmac kdf kernel-libipsec kernel-netlink socket-default vici';

/**
 * strongSwan with user-space ESP, so no kernel support is needed. This always encapsulates ESP in UDP, as behind a NAT.
 */
export const ipsec = defineCarrier('vpn', CATEGORIES, async (context) => {
  const { sandbox, client, rng, chooseSetting } = context;
  const server = await createServerHost(context);
  const ike = chooseSetting(
    'ike',
    ['aes256-sha256-modp2048', 'aes128-sha256-ecp256'],
    ['aes256-sha384-ecp384', 'aes128-sha256-x25519'],
  );
  const esp = chooseSetting('esp', ['aes128gcm16', 'aes256-sha256', 'aes128-sha1'], ['aes256gcm16', 'aes256-sha512']);
  const secret = rng.drawLetters(24);

  async function startCharon(
    name: string,
    { namespace }: Host,
    connection: string[],
    trafficSelector: string,
    extraSections: string[] = [],
  ) {
    const socket = sandbox.resolvePath(`${name}.vici`);
    const settings = sandbox.writeFile(`${name}.conf`, [
      ...[
        'charon {',
        `load = ${PLUGINS}`,
        'threads = 12',
        'filelog { stdout { default = 1',
        '} }',
        `plugins { vici { socket = unix://${socket}`,
        '} } }',
      ],
    ]);
    // Each charon needs its own /run. `ip netns exec` has already made the mounts private.
    const daemon = `mount -t tmpfs none /run && STRONGSWAN_CONF=${settings} exec stdbuf -oL /usr/lib/ipsec/charon`;
    sandbox.startProcess(namespace, name, `sh -c '${daemon}'`);
    await waitUntil(socket, () => fs.existsSync(socket));
    const file = sandbox.writeFile(`${name}.swanctl`, [
      ...['connections { lab {', 'version = 2', `proposals = ${ike}`, 'mobike = no', ...connection],
      ...['local { auth = psk', `id = ${name}`, '}', 'remote { auth = psk', '}'],
      ...['children { lab {', trafficSelector, `esp_proposals = ${esp}`, '} } } }'],
      ...[`secrets { ike { secret = ${secret}`, '} }', ...extraSections],
    ]);
    await sandbox.runShell(namespace, [`swanctl --load-all --file ${file} --uri unix://${socket}`]);
  }

  // charon routes a tunnel only if it has a local address in each range that it serves.
  await sandbox.runShell(server.namespace, [
    ...MASQUERADE_COMMANDS,
    ...WEB_RANGES.map((range) => `ip addr add ${range.replace('0/24', '254/32')} dev lo`),
  ]);
  await startCharon('server', server, ['pools = lab'], 'local_ts = 0.0.0.0/0', [
    'pools { lab { addrs = 10.200.0.0/24',
    '} }',
  ]);
  await startCharon(
    'client',
    client,
    [`remote_addrs = ${server.address}`, 'vips = 0.0.0.0'],
    `remote_ts = ${WEB_RANGES.join(',')}`,
  );
  await sandbox.runShell(client.namespace, [
    `swanctl --initiate --child lab --timeout 40 --uri unix://${sandbox.resolvePath('client.vici')}`,
  ]);
  return runWorkload(context);
});
