import fs from 'node:fs';
import { CATEGORIES } from '../../../main/shared/flows/verdicts.ts';
import type { Host } from '../network.ts';
import { type Sandbox, waitUntil } from '../sandbox.ts';
import {
  type Carrier,
  createServerHost,
  type Lab,
  memoizeStart,
  type RecordingContext,
  runWorkload,
  SOCKS_PORT,
} from './carrier.ts';

const RELAY_NAMES = [
  'auth0',
  'auth1',
  'auth2',
  'guard0',
  'guard1',
  'guard2',
  'middle0',
  'exit0',
  'exit1',
  'bridge0',
  'bridge1',
];
const DIRECTORY_PORT = 9030;
const OBFS4_PLUGIN = 'obfs4 exec /usr/bin/obfs4proxy';

interface Relay extends Host {
  name: string;
  port: number;
  fingerprint: string;
}

const buildTorCommand = (sandbox: Sandbox, name: string) =>
  `tor --defaults-torrc ${sandbox.writeFile('empty', '')} -f ${name}/torrc`;

/** With only these authorities and no fallback directories, Tor cannot reach the public network. */
function buildPrivateNetworkOptions(sandbox: Sandbox, name: string, authorities: string[]) {
  return [
    ...['TestingTorNetwork 1', 'UseDefaultFallbackDirs 0', 'AssumeReachable 1', 'ServerDNSDetectHijacking 0'],
    ...[`DataDirectory ${sandbox.resolvePath(name)}`, 'Log notice stdout', 'NumCPUs 1', ...authorities],
  ];
}

async function createRelay(lab: Lab, name: string): Promise<Relay> {
  const { sandbox, rng } = lab;
  const host = await createServerHost(lab);
  sandbox.writeFile(`${name}/torrc`, [`DataDirectory ${sandbox.resolvePath(name)}`, 'ORPort 9001']);
  const keys = `-i ${name}/keys/authority_identity_key -s ${name}/keys/authority_signing_key -c ${name}/keys/authority_certificate`;
  await sandbox.runShell(host.namespace, [
    `${buildTorCommand(sandbox, name)} --list-fingerprint`,
    name.startsWith('auth') ? `echo | tor-gencert --create-identity-key --passphrase-fd 0 ${keys}` : '',
  ]);
  const fingerprint = fs
    .readFileSync(sandbox.resolvePath(`${name}/fingerprint`), 'utf8')
    .trim()
    .split(' ')[1];
  return { ...host, name, fingerprint, port: rng.pick([443, 9001, rng.drawInteger(1025, 9000)]) };
}

function buildAuthorityLine(sandbox: Sandbox, { name, address, port, fingerprint }: Relay) {
  const identity = /fingerprint (\w+)/.exec(
    fs.readFileSync(sandbox.resolvePath(`${name}/keys/authority_certificate`), 'utf8'),
  )?.[1];
  return `DirAuthority ${name} orport=${port} no-v2 v3ident=${identity} ${address}:${DIRECTORY_PORT} ${fingerprint}`;
}

const getBridgePort = (relay: Relay) => relay.port + 20_000;

function buildRoleOptions(relay: Relay, relays: Relay[], voteSeconds: number) {
  const joinFingerprints = (role: string) =>
    relays.flatMap((other) => (other.name.startsWith(role) ? other.fingerprint : [])).join(',');
  if (relay.name.startsWith('exit'))
    return ['ExitRelay 1', 'ExitPolicy accept *:*', 'ServerDNSResolvConfFile resolv.conf'];
  if (relay.name.startsWith('bridge')) {
    const listen = `ServerTransportListenAddr obfs4 ${relay.address}:${getBridgePort(relay)}`;
    return [
      'ExitRelay 0',
      'BridgeRelay 1',
      'PublishServerDescriptor 0',
      `ServerTransportPlugin ${OBFS4_PLUGIN}`,
      listen,
    ];
  }
  if (!relay.name.startsWith('auth')) return ['ExitRelay 0'];
  return [
    ...[
      'ExitRelay 0',
      'AuthoritativeDirectory 1',
      'V3AuthoritativeDirectory 1',
      `DirPort ${DIRECTORY_PORT}`,
      'ContactInfo lab',
    ],
    ...[`V3AuthVotingInterval ${voteSeconds}`, 'V3AuthVoteDelay 4', 'V3AuthDistDelay 4'],
    ...['TestingV3AuthInitialVotingInterval 20', 'TestingV3AuthInitialVoteDelay 4', 'TestingV3AuthInitialDistDelay 4'],
    ...[`TestingDirAuthVoteGuard ${joinFingerprints('guard')}`, 'TestingDirAuthVoteGuardIsStrict 1'],
    ...[`TestingDirAuthVoteExit ${joinFingerprints('exit')}`, 'TestingDirAuthVoteExitIsStrict 1'],
  ];
}

const startNetwork = memoizeStart(async (lab) => {
  const { sandbox } = lab;
  const relays: Relay[] = [];
  for (const name of RELAY_NAMES) relays.push(await createRelay(lab, name));
  const authorities = relays.slice(0, 3).map((relay) => buildAuthorityLine(sandbox, relay));
  sandbox.writeFile('resolv.conf', 'nameserver 127.0.0.1\n');
  const writeRelayConfig = (relay: Relay, voteSeconds: number) =>
    sandbox.writeFile(`${relay.name}/torrc`, [
      ...buildPrivateNetworkOptions(sandbox, relay.name, authorities),
      ...[`Nickname ${relay.name}`, `Address ${relay.address}`, `ORPort ${relay.port} IPv4Only`, 'SocksPort 0'],
      ...buildRoleOptions(relay, relays, voteSeconds),
    ]);
  const processes = relays.map((relay) => {
    writeRelayConfig(relay, 20);
    return sandbox.startProcess(relay.namespace, relay.name, buildTorCommand(sandbox, relay.name));
  });
  const countListedRelays = () => {
    const file = sandbox.resolvePath('auth0/cached-microdesc-consensus');
    return fs.existsSync(file) ? (fs.readFileSync(file, 'utf8').match(/^r /gm) ?? []).length : 0;
  };
  await waitUntil('a consensus of every relay', () => countListedRelays() === RELAY_NAMES.length - 2, 300);
  // From here on, a long voting interval excludes consensus downloads from the captures.
  relays.slice(0, 3).forEach((relay, index) => {
    writeRelayConfig(relay, 600);
    processes[index].kill('SIGHUP');
  });
  const bridges = relays.filter((relay) => relay.name.startsWith('bridge'));
  for (const bridge of bridges) await sandbox.waitForLog(bridge.name, 'Bootstrapped 100%', 300);
  const bridgeLines = bridges.map((bridge) => {
    const cert = /cert=\S+/.exec(
      fs.readFileSync(sandbox.resolvePath(`${bridge.name}/pt_state/obfs4_bridgeline.txt`), 'utf8'),
    );
    return `Bridge obfs4 ${bridge.address}:${getBridgePort(bridge)} ${bridge.fingerprint} ${cert?.[0]}`;
  });
  return { authorities, bridgeLines };
});

async function recordTorClient(context: RecordingContext, authorities: string[], extraOptions: string[]) {
  const { sandbox, client } = context;
  sandbox.writeFile('tor/torrc', [
    ...buildPrivateNetworkOptions(sandbox, 'tor', authorities),
    `SocksPort ${SOCKS_PORT}`,
    ...extraOptions,
  ]);
  sandbox.startProcess(client.namespace, 'client', buildTorCommand(sandbox, 'tor'));
  await sandbox.waitForLog('client', 'Bootstrapped 100%');
  return runWorkload(context, SOCKS_PORT);
}

export const tor: Carrier = {
  verdict: 'tor',
  workloads: CATEGORIES,
  async prepare(lab) {
    const { authorities } = await startNetwork(lab);
    return (context) =>
      recordTorClient(context, authorities, [`ConnectionPadding ${context.chooseSetting('padding', ['auto', '0'])}`]);
  },
};

export const obfs4: Carrier = {
  ...tor,
  async prepare(lab) {
    const { authorities, bridgeLines } = await startNetwork(lab);
    return (context) => {
      const bridge = `${context.rng.pick(bridgeLines)} iat-mode=${context.chooseSetting('iat_mode', [0, 0, 0, 1])}`;
      return recordTorClient(context, authorities, ['UseBridges 1', `ClientTransportPlugin ${OBFS4_PLUGIN}`, bridge]);
    };
  },
};
