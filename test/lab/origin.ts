import path from 'node:path';
import { RESOLVER_ADDRESS, SITE_ADDRESSES, WEB_ADDRESSES } from './addresses.ts';
import { createCertificate } from './certificates.ts';
import { createDelayedHost } from './network.ts';
import type { Sandbox } from './sandbox.ts';

/** The ports that serve dialogues. All other ports that clients use are redirected to these. */
export const ORIGIN_PORTS = { tls: 993, clear: 1000 };
export const TLS_PORTS = [465, 993, 5222, 5223, 8443, 8883];

export const buildNodeCommand = (name: string) =>
  `'${process.execPath}' '${path.join(import.meta.dirname, `${name}.entry.ts`)}'`;

export async function startOrigin(sandbox: Sandbox, internet: string, delayMs: number) {
  const addresses = [...WEB_ADDRESSES, RESOLVER_ADDRESS];
  const { namespace } = await createDelayedHost(sandbox, internet, addresses, { delayMs, jitterMs: 1, lossPercent: 0 });
  for (const [index, names] of [0, 0, 35, 60, 80, 95, 110, 130, 160, 200].entries()) {
    await createCertificate(sandbox, `site-${index}`, index % 3 ? 'rsa' : 'ec', names);
  }
  const rules = [
    'add table ip ports',
    'add chain ip ports in { type nat hook prerouting priority -100; }',
    `add rule ip ports in tcp dport { ${TLS_PORTS.join(', ')} } redirect to ${ORIGIN_PORTS.tls}`,
    `add rule ip ports in tcp dport > 1023 redirect to ${ORIGIN_PORTS.clear}`,
    `add rule ip ports in udp dport != 53 redirect to ${ORIGIN_PORTS.clear}`,
  ];
  await sandbox.runShell(namespace, [`nft '${rules.join('; ')}'`]);
  const names = sandbox.writeFile('resolver.conf', [
    ...['no-resolv', 'no-hosts', 'bind-interfaces', `listen-address=${RESOLVER_ADDRESS}`, 'local-ttl=300'],
    ...[...SITE_ADDRESSES].map(([name, address]) => `host-record=${name},${address}`),
  ]);
  sandbox.startProcess(namespace, 'resolver', `dnsmasq --no-daemon --conf-file=${names}`);
  sandbox.startProcess(namespace, 'origin', buildNodeCommand('origin'));
  await sandbox.waitForLog('origin', 'listening');
}
