import { randomUUID } from 'node:crypto';
import { CATEGORIES } from '../../../main/shared/flows/verdicts.ts';
import { drawSiteName } from '../addresses.ts';
import { createCertificate } from '../certificates.ts';
import {
  BASIC_WORKLOADS,
  chooseServerPort,
  createServerHost,
  defineCarrier,
  runWorkload,
  SOCKS_PORT,
} from './carrier.ts';

export const shadowsocks = defineCarrier('proxy', CATEGORIES, async (context) => {
  const { sandbox, client, rng, chooseSetting } = context;
  const server = await createServerHost(context);
  const cipher = chooseSetting(
    'cipher',
    ['chacha20-ietf-poly1305', 'aes-128-gcm', 'aes-256-cfb'],
    ['aes-256-gcm', 'xchacha20-ietf-poly1305'],
  );
  const commonOptions = `-s ${server.address} -p ${chooseServerPort(context, 8388)} -k ${rng.drawLetters(16)} -m ${cipher} -t 300`;
  sandbox.startProcess(server.namespace, 'server', `ss-server ${commonOptions} -d 127.0.0.1`);
  sandbox.startProcess(client.namespace, 'client', `ss-local ${commonOptions} -l ${SOCKS_PORT}`);
  return runWorkload(context, SOCKS_PORT);
});

/** A proxy inside ordinary TLS, detectable only by the nested handshake. */
export const trojan = defineCarrier('proxy', CATEGORIES, async (context) => {
  const { sandbox, client, rng } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 443);
  const commonOptions = { password: [rng.drawLetters(16)], log_level: 1 };
  const identity = await createCertificate(sandbox, 'server', rng.pick(['ec', 'rsa']), rng.drawInteger(40, 160));
  const alpn = context.chooseSetting('alpn', ['h2', 'http/1.1']);
  const settings = {
    server: {
      local_addr: server.address,
      local_port: port,
      remote_addr: '127.0.0.1',
      remote_port: 80,
      ssl: { ...identity, alpn: [alpn] },
    },
    client: {
      ...{ local_addr: '127.0.0.1', local_port: SOCKS_PORT, remote_addr: server.address, remote_port: port },
      ssl: {
        verify: false,
        sni: drawSiteName(rng),
        alpn: ['h2', 'http/1.1'],
        reuse_session: rng.drawBoolean(0.5),
        session_ticket: true,
      },
    },
  };
  for (const [name, host] of [
    ['server', server],
    ['client', client],
  ] as const) {
    const file = sandbox.writeFile(
      `${name}.json`,
      JSON.stringify({ run_type: name, ...commonOptions, ...settings[name] }),
    );
    sandbox.startProcess(host.namespace, name, `trojan --config ${file}`);
    await sandbox.waitForLog(name, 'started');
  }
  return runWorkload(context, SOCKS_PORT);
});

export const vmess = defineCarrier('proxy', BASIC_WORKLOADS, async (context) => {
  const { sandbox, client } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 10_086);
  const users = [{ id: randomUUID() }];
  const streamSettings = { network: context.chooseSetting('transport', ['tcp', 'tcp', 'ws']) };
  const settings = {
    server: {
      inbounds: [{ port, protocol: 'vmess', settings: { clients: users }, streamSettings }],
      outbounds: [{ protocol: 'freedom' }],
    },
    client: {
      inbounds: [{ listen: '127.0.0.1', port: SOCKS_PORT, protocol: 'socks' }],
      outbounds: [
        { protocol: 'vmess', settings: { vnext: [{ address: server.address, port, users }] }, streamSettings },
      ],
    },
  };
  for (const [name, host] of [
    ['server', server],
    ['client', client],
  ] as const) {
    sandbox.startProcess(
      host.namespace,
      name,
      `v2ray -config ${sandbox.writeFile(`${name}.json`, JSON.stringify(settings[name]))}`,
    );
    await sandbox.waitForLog(name, 'started');
  }
  return runWorkload(context, SOCKS_PORT);
});
