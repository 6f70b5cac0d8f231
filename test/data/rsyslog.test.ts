import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net, { type AddressInfo } from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { deliverQueuedEvents } from '../../main/features/forwarding/forwarder.ts';
import type { SyslogReceiver } from '../../main/features/forwarding/schema.ts';
import { readForwardingState, setReceiver } from '../../main/features/forwarding/settings.ts';
import { parseJsonLines, runNightjar } from '../support/command.ts';
import { scratchDirectory } from '../support/temp-files.ts';
import { START_US } from '../support/traffic/packets.ts';
import { saveCapture } from '../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../support/workspace.ts';
import { createWireGuardFlows, importFlows } from '../unit/features/alerts/alert-helpers.ts';

const POLL_OPTIONS = { timeout: 60_000 };
const HOSTS = ['10.0.0.1', '10.0.0.2', '10.0.0.3'];
const createTraffic = () => HOSTS.flatMap((host) => createWireGuardFlows(host, 2));

async function findFreePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function createCertificate(directory: string) {
  const opensslArgs =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=siem';
  execFileSync('openssl', [...opensslArgs.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: directory,
    stdio: 'pipe',
  });
  return fs.readFileSync(path.join(directory, 'cert.pem'), 'utf8');
}

/** Configures, but does not start, an rsyslog on loopback that writes each message's parsed fields. */
async function configureRsyslog(transport: SyslogReceiver['transport']) {
  const directory = scratchDirectory();
  const port = await findFreePort();
  const resolvePath = (name: string) => path.join(directory, name);
  const module = transport === 'udp' ? 'imudp' : 'imtcp';
  const driver =
    transport === 'tls' ? 'StreamDriver.Name="ossl" StreamDriver.Mode="1" StreamDriver.AuthMode="anon"' : '';
  const fields = ['protocol-version', 'app-name', 'syslogfacility-text', 'syslogseverity-text', 'msg'];
  const authority = createCertificate(directory);
  fs.writeFileSync(
    resolvePath('rsyslog.conf'),
    `global(workDirectory="${directory}" DefaultNetstreamDriverCAFile="${resolvePath('cert.pem')}"
       DefaultNetstreamDriverCertFile="${resolvePath('cert.pem')}" DefaultNetstreamDriverKeyFile="${resolvePath('key.pem')}")
     module(load="${module}" ${driver})
     input(type="${module}" address="127.0.0.1" port="${port}" ruleset="received")
     template(name="parsed" type="list" option.jsonf="on") {
       ${fields.map((name) => `property(outname="${name}" name="${name}" format="jsonf")`).join('\n')}
     }
     ruleset(name="received") { action(type="omfile" file="${resolvePath('received')}" template="parsed") }
     action(type="omfile" file="${resolvePath('own')}")`,
  );
  return {
    receiver: {
      transport,
      host: '127.0.0.1',
      port,
      minSeverity: 'low',
      framing: 'count',
      format: 'cef',
      authority,
    } as const,
    readMessages: () =>
      fs.existsSync(resolvePath('received')) ? parseJsonLines(fs.readFileSync(resolvePath('received'), 'utf8')) : [],
    async start() {
      const daemon = spawn('/usr/sbin/rsyslogd', ['-n', '-f', resolvePath('rsyslog.conf'), '-i', resolvePath('pid')], {
        stdio: 'ignore',
      });
      const ended = once(daemon, 'close');
      onTestFinished(async () => void (daemon.kill('SIGKILL'), await ended));
      // rsyslog writes its PID file once its inputs are listening.
      await expect.poll(() => fs.existsSync(resolvePath('pid')), POLL_OPTIONS).toBe(true);
    },
  };
}

test.each([
  ['udp', 'cef', 'line'],
  ['tcp', 'json', 'line'],
  ['tcp', 'cef', 'count'],
  ['tls', 'json', 'count'],
] as const)(
  'over %s, %s alerts wait for rsyslog to start, and it parses each once (%s)',
  async (transport, format, framing) => {
    const workspace = openTempWorkspace();
    const siem = await configureRsyslog(transport);
    await setReceiver(workspace.db, { ...siem.receiver, format, framing });
    await importFlows(workspace, createTraffic());
    await deliverQueuedEvents(workspace);
    expect(readForwardingState(workspace.db)).toMatchObject({
      waiting: 3,
      errorMessage: expect.stringContaining('nothing is listening'),
    });

    await siem.start();
    await deliverQueuedEvents(workspace, { ignoreBackoff: true });
    expect(readForwardingState(workspace.db)).toMatchObject({ waiting: 0, sent: 3, errorMessage: null });
    await expect.poll(siem.readMessages, POLL_OPTIONS).toHaveLength(3);
    for (const [index, { msg, ...header }] of siem.readMessages().entries()) {
      expect(header).toEqual({
        'protocol-version': '1',
        'app-name': 'nightjar',
        'syslogfacility-text': 'local0',
        'syslogseverity-text': 'warning',
      });
      if (format === 'json')
        expect(JSON.parse(msg)).toMatchObject({
          source: { ip: HOSTS[index] },
          event: { kind: 'alert' },
          nightjar: { verdict: 'vpn', alert: { flows: 2 } },
        });
      else
        expect(msg).toMatch(
          new RegExp(
            `^CEF:0\\|Nightjar\\|Nightjar\\|[\\d.]+\\|vpn\\|WireGuard on ${HOSTS[index]}\\|5\\|.* start=${START_US / 1000} .* src=${HOSTS[index]} .* dpt=51820 .* cnt=2 .* msg=Observed: `,
          ),
        );
    }
  },
);

test('nothing is sent to a receiver with an untrusted certificate; the import reports it, and a later import sends the queue', async () => {
  const { db, directory } = openTempWorkspace();
  const siem = await configureRsyslog('tls');
  await siem.start();
  const importCapture = (flows: ReturnType<typeof createTraffic>) =>
    runNightjar(['import', saveCapture(scratchDirectory(), 'day.pcap', flows), '--workspace', directory]);
  await setReceiver(db, { ...siem.receiver, authority: createCertificate(scratchDirectory()) });
  expect(importCapture(createTraffic())).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/certificate is not trusted.* 3 alerts queued/),
  });
  expect(siem.readMessages()).toEqual([]);

  await setReceiver(db, siem.receiver);
  expect(importCapture(createWireGuardFlows('10.0.0.4', 1)).stderr).not.toContain('queued');
  await expect.poll(siem.readMessages, POLL_OPTIONS).toHaveLength(4);
});
