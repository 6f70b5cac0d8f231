import { allocatePublicAddress, INTERNET_RANGES } from './addresses.ts';
import type { Rng } from './rng.ts';
import { type Sandbox, waitUntil } from './sandbox.ts';

export interface Host {
  namespace: string;
  address: string;
}

export interface LinkProfile {
  delayMs: number;
  jitterMs: number;
  lossPercent: number;
  mtu: number;
  kilobits: number;
}

/** With offloading enabled, captured frames exceed the MTU. */
const buildDisableOffloadCommand = (device: string) =>
  `ethtool -K ${device} tso off gso off gro off tx off rx off sg off`;

const buildWanCommands = (addresses: string[]) => [
  ...addresses.map((address) => `ip addr add ${address}/32 dev wan`),
  'ip link set wan up',
  ...INTERNET_RANGES.map((range) => `ip route add ${range} dev wan`),
];

export const MASQUERADE_COMMANDS = [
  'echo 1 > /proc/sys/net/ipv4/ip_forward',
  `nft 'add table ip nat; add chain ip nat out { type nat hook postrouting priority 100; }; add rule ip nat out oifname wan masquerade'`,
];

/**
 * Creates a namespace that contains only a bridge. It has no link to the machine's network, and no host has a default
 * route.
 */
export async function createInternet(sandbox: Sandbox) {
  const internet = await sandbox.createNamespace();
  await sandbox.runShell(internet, ['ip link add internet type bridge', 'ip link set internet up']);
  return internet;
}

export async function createHost(sandbox: Sandbox, internet: string, address: string): Promise<Host> {
  const namespace = await sandbox.createNamespace();
  await sandbox.runShell(internet, [
    `ip link add ${namespace} type veth peer name wan netns ${namespace}`,
    buildDisableOffloadCommand(namespace),
    `ip link set ${namespace} master internet up`,
  ]);
  await sandbox.runShell(namespace, [buildDisableOffloadCommand('wan'), ...buildWanCommands([address])]);
  return { namespace, address };
}

/** Creates a host behind a delay line of two taps, which does not require netem in the kernel. */
export async function createDelayedHost(
  sandbox: Sandbox,
  internet: string,
  addresses: string[],
  link: Pick<LinkProfile, 'delayMs' | 'jitterMs' | 'lossPercent'>,
): Promise<Host> {
  const namespace = await sandbox.createNamespace();
  const waitForTap = (device: string) =>
    waitUntil(`the tap ${device}`, async () => (await sandbox.runShell(namespace, ['ip -br link'])).includes(device));
  sandbox.startProcess(namespace, 'line', `vde_switch --hub --tap wan --sock ${sandbox.resolvePath(namespace)}`);
  await waitForTap('wan');
  const impairmentArgs = `-d ${link.delayMs}+${link.jitterMs} -l ${link.lossPercent}`;
  sandbox.startProcess(
    namespace,
    'line',
    `wirefilter -v ${sandbox.resolvePath(namespace)}:tap://${namespace} ${impairmentArgs}`,
  );
  await waitForTap(namespace);
  await sandbox.runShell(namespace, [`ip link set ${namespace} netns ${internet}`, ...buildWanCommands(addresses)]);
  await sandbox.runShell(internet, [`ip link set ${namespace} master internet up`]);
  return { namespace, address: addresses[0] };
}

/** Creates one client behind a NAT router. Packets are captured on the router's `lan` interface. */
export async function createOfficeNetwork(sandbox: Sandbox, internet: string, link: LinkProfile, rng: Rng) {
  const router = await createDelayedHost(sandbox, internet, [allocatePublicAddress(rng)], link);
  const lanPrefix = `${rng.pick(['10.1', '10.40', '172.20', '192.168'])}.${rng.drawInteger(0, 250)}`;
  const client: Host = {
    namespace: await sandbox.createNamespace(),
    address: `${lanPrefix}.${rng.drawInteger(10, 250)}`,
  };
  const buildLanCommands = (address: string) => [
    buildDisableOffloadCommand('lan'),
    `ip addr add ${address}/24 dev lan`,
    `ip link set lan mtu ${link.mtu} up`,
    `tc qdisc add dev lan root tbf rate ${link.kilobits}kbit burst 16k latency 150ms`,
  ];
  await sandbox.runShell(router.namespace, [
    `ip link add lan type veth peer name lan netns ${client.namespace}`,
    ...buildLanCommands(`${lanPrefix}.1`),
    ...MASQUERADE_COMMANDS,
  ]);
  await sandbox.runShell(client.namespace, [
    ...buildLanCommands(client.address),
    // The high metric gives a VPN's route to the same range priority.
    ...INTERNET_RANGES.map((range) => `ip route add ${range} via ${lanPrefix}.1 metric 500`),
    `echo ${rng.pick([0, 1])} > /proc/sys/net/ipv4/tcp_timestamps`,
    `echo ${rng.pick(['32768 60999', '49152 65535'])} > /proc/sys/net/ipv4/ip_local_port_range`,
  ]);
  return { router, client };
}
