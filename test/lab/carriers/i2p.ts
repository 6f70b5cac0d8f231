import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { CATEGORIES } from '../../../main/shared/flows/verdicts.ts';
import type { Host } from '../network.ts';
import { type Sandbox, stopProcess, waitUntil } from '../sandbox.ts';
import { type Carrier, createServerHost, type Lab, memoizeStart, runWorkload, SOCKS_PORT } from './carrier.ts';

const ROUTER_COUNT = 8;
/** Length of a router's or destination's identity: its keys and their certificate. */
const IDENTITY_BYTES = 391;

/** A private network id and an empty reseed list isolate i2pd from the public network. */
function writeRouterConfig(
  sandbox: Sandbox,
  name: string,
  globalOptions: string[],
  transports: string[],
  tunnels: string[] = [],
) {
  const disabledSections = ['http', 'httpproxy', 'socksproxy', 'sam', 'upnp', 'addressbook', 'nettime'];
  sandbox.writeFile(`${name}/i2pd.conf`, [
    ...[
      'netid = 77',
      'reservedrange = false',
      'ipv6 = false',
      'log = stdout',
      'loglevel = error',
      'bandwidth = X',
      ...globalOptions,
    ],
    ...disabledSections.flatMap((section) => [`[${section}]`, 'enabled = false']),
    ...['[reseed]', 'urls =', 'yggurls =', 'threshold = 0'],
    ...['ntcp2', 'ssu2'].flatMap((transport) => [`[${transport}]`, `enabled = ${transports.includes(transport)}`]),
  ]);
  sandbox.writeFile(`${name}/tunnels.conf`, tunnels);
}

function startRouter(sandbox: Sandbox, name: string, host: Host) {
  const directory = sandbox.resolvePath(name);
  return sandbox.startProcess(
    host.namespace,
    name,
    `i2pd --datadir ${directory} --conf ${directory}/i2pd.conf --tunconf ${directory}/tunnels.conf`,
  );
}

const hashIdentity = (content: Buffer) => createHash('sha256').update(content.subarray(0, IDENTITY_BYTES)).digest();

function seedNetDb(sandbox: Sandbox, name: string, routerInfos: Buffer[]) {
  for (const info of routerInfos) {
    const hash = hashIdentity(info).toString('base64').replaceAll('+', '-').replaceAll('/', '~');
    sandbox.writeFile(`${name}/netDb/r${hash[0]}/routerInfo-${hash}.dat`, info);
  }
}

function encodeBase32(bytes: Buffer) {
  const bits = [...bytes].map((byte) => byte.toString(2).padStart(8, '0')).join('');
  return bits.replace(/.{1,5}/g, (group) => 'abcdefghijklmnopqrstuvwxyz234567'[parseInt(group.padEnd(5, '0'), 2)]);
}

/** Starts a floodfill router once to generate its identity. Router 0 also hosts the outproxy. */
async function createFloodfill(lab: Lab, routerIndex: number) {
  const { sandbox, rng } = lab;
  const name = `router${routerIndex}`;
  const host = await createServerHost(lab);
  const globalOptions = [
    'floodfill = true',
    'nat = false',
    `host = ${host.address}`,
    `port = ${rng.drawInteger(9111, 30_777)}`,
  ];
  const outproxy = ['[outproxy]', 'type = server', 'host = 127.0.0.1', `port = ${SOCKS_PORT}`, 'keys = outproxy.dat'];
  const singleHopOptions = ['inbound.length = 1', 'outbound.length = 1', 'enableuniquelocal = false'];
  writeRouterConfig(
    sandbox,
    name,
    globalOptions,
    ['ntcp2', 'ssu2'],
    routerIndex === 0 ? [...outproxy, ...singleHopOptions] : [],
  );
  const router = startRouter(sandbox, name, host);
  const files = ['router.info', ...(routerIndex === 0 ? ['outproxy.dat'] : [])].map((file) =>
    sandbox.resolvePath(`${name}/${file}`),
  );
  await waitUntil(`${name}'s identity`, () => files.every((file) => fs.existsSync(file)));
  await stopProcess(router, 'SIGTERM');
  return { name, host };
}

const startNetwork = memoizeStart(async (lab) => {
  const { sandbox } = lab;
  const routers: { name: string; host: Host }[] = [];
  for (let routerIndex = 0; routerIndex < ROUTER_COUNT; routerIndex++)
    routers.push(await createFloodfill(lab, routerIndex));
  const readRouterInfos = () => routers.map(({ name }) => fs.readFileSync(sandbox.resolvePath(`${name}/router.info`)));
  const initialRouterInfos = readRouterInfos();
  sandbox.startProcess(routers[0].host.namespace, 'outproxy', `microsocks -i 127.0.0.1 -p ${SOCKS_PORT}`);
  for (const { name, host } of routers.toReversed()) {
    seedNetDb(sandbox, name, initialRouterInfos);
    startRouter(sandbox, name, host);
    await waitUntil(`${name} to listen`, async () =>
      (await sandbox.runShell(host.namespace, ['ss -Hltn'])).includes('0.0.0.0:'),
    );
  }
  return {
    readRouterInfos,
    outproxy: `${encodeBase32(hashIdentity(fs.readFileSync(sandbox.resolvePath('router0/outproxy.dat'))))}.b32.i2p`,
  };
});

function createI2pCarrier(transport: string): Carrier {
  return {
    verdict: 'i2p',
    workloads: CATEGORIES,
    async prepare(lab) {
      const { readRouterInfos, outproxy } = await startNetwork(lab);
      return (context) => {
        const { sandbox, client, chooseSetting } = context;
        const hops = chooseSetting('hops', [1, 2]);
        const quantity = chooseSetting('tunnels', [3, 5], [2, 4]);
        writeRouterConfig(
          sandbox,
          'client',
          ['notransit = true'],
          [transport],
          [
            ...[
              '[outproxy]',
              'type = client',
              'address = 127.0.0.1',
              `port = ${SOCKS_PORT}`,
              `destination = ${outproxy}`,
            ],
            ...['inbound', 'outbound'].flatMap((direction) => [
              `${direction}.length = ${hops}`,
              `${direction}.quantity = ${quantity}`,
            ]),
          ],
        );
        seedNetDb(sandbox, 'client', readRouterInfos());
        startRouter(sandbox, 'client', client);
        return runWorkload(context, SOCKS_PORT);
      };
    },
  };
}

export const i2pNtcp2 = createI2pCarrier('ntcp2');
export const i2pSsu2 = createI2pCarrier('ssu2');
