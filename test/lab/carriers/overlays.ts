import { WEB_RANGES } from '../addresses.ts';
import { MASQUERADE_COMMANDS } from '../network.ts';
import {
  BASIC_WORKLOADS,
  buildRouteCommands,
  chooseServerPort,
  configureDevice,
  createServerHost,
  defineCarrier,
  runWorkload,
} from './carrier.ts';

export const tinc = defineCarrier('vpn', BASIC_WORKLOADS, async (context) => {
  const { sandbox, client } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 655);
  sandbox.writeFile('hosts/server', [`Address = ${server.address}`, `Port = ${port}`, 'Subnet = 0.0.0.0/0']);
  sandbox.writeFile('hosts/client', ['Subnet = 10.200.0.2/32']);
  for (const [name, host] of Object.entries({ server, client })) {
    const connectOptions = name === 'client' ? ['ConnectTo = server'] : [];
    sandbox.writeFile(`${name}/tinc.conf`, [
      `Name = ${name}`,
      'Interface = vpn',
      'AddressFamily = ipv4',
      ...connectOptions,
    ]);
    await sandbox.runShell(host.namespace, [`ln -s ../hosts ${name}/hosts`, `tincd -c ${name} -K 2048 < /dev/null`]);
  }
  for (const [name, host] of Object.entries({ server, client })) {
    sandbox.startProcess(
      host.namespace,
      name,
      `tincd -D -d1 -c ${sandbox.resolvePath(name)} --pidfile ${sandbox.resolvePath(`${name}.pid`)}`,
    );
    await sandbox.waitForLog(name, 'Ready');
  }
  await sandbox.waitForLog('client', 'activated');
  await configureDevice(context, server, 'vpn', '10.200.0.1', MASQUERADE_COMMANDS);
  await configureDevice(context, client, 'vpn', '10.200.0.2', buildRouteCommands('10.200.0.1'));
  return runWorkload(context);
});

export const nebula = defineCarrier('vpn', BASIC_WORKLOADS, async (context) => {
  const { sandbox, client } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 4242);
  await sandbox.runShell(server.namespace, [
    ...MASQUERADE_COMMANDS,
    'nebula-cert ca -name lab',
    `nebula-cert sign -name server -ip 10.200.0.1/24 -subnets ${WEB_RANGES.join()}`,
    'nebula-cert sign -name client -ip 10.200.0.2/24',
  ]);
  const allowAllRules = [{ port: 'any', proto: 'any', host: 'any' }];
  const settings = {
    server: { listen: { host: '0.0.0.0', port } },
    client: {
      listen: { host: '0.0.0.0', port: 0 },
      static_host_map: { '10.200.0.1': [`${server.address}:${port}`] },
      tun: { unsafe_routes: WEB_RANGES.map((route) => ({ route, via: '10.200.0.1' })) },
    },
  };
  for (const [name, host] of [
    ['server', server],
    ['client', client],
  ] as const) {
    const pki = { ca: 'ca.crt', cert: `${name}.crt`, key: `${name}.key` };
    sandbox.writeFile(
      `${name}.yml`,
      JSON.stringify({ pki, firewall: { inbound: allowAllRules, outbound: allowAllRules }, ...settings[name] }),
    );
    sandbox.startProcess(host.namespace, name, `nebula -config ${name}.yml`);
    await sandbox.waitForLog(name, 'Nebula interface is active');
  }
  return runWorkload(context);
});
