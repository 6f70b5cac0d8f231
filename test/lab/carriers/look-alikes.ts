import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { drawSiteName, SITE_ADDRESSES } from '../addresses.ts';
import { createCertificate } from '../certificates.ts';
import { chooseServerPort, createServerHost, defineCarrier, type RecordingContext } from './carrier.ts';

/** Repeats `action`, with pauses, for the duration of the recording. Returns the start time in epoch milliseconds. */
async function repeatWithPauses(context: RecordingContext, getPauseMs: () => number, action: () => unknown) {
  const startedAtMs = Date.now();
  while (Date.now() < startedAtMs + context.seconds * 1000) {
    await action();
    await sleep(getPauseMs());
  }
  return startedAtMs;
}

function writeStdinRepeatedly(
  context: RecordingContext,
  child: ChildProcess,
  getByteCount: () => number,
  getPauseMs: () => number,
) {
  return repeatWithPauses(context, getPauseMs, () => {
    if (child.exitCode !== null) throw new Error(`${child.spawnargs.at(-1)} ended early`);
    child.stdin?.write(`${context.rng.drawLetters(1).repeat(getByteCount())}\n`);
  });
}

export const ssh = defineCarrier('benign', ['shell', 'copy'], async (context) => {
  const { sandbox, client, rng, chooseSetting } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 22);
  const settings = sandbox.writeFile('sshd.conf', [
    ...[
      `Port ${port}`,
      `HostKey ${sandbox.resolvePath('host')}`,
      `AuthorizedKeysFile ${sandbox.resolvePath('user.pub')}`,
    ],
    ...['StrictModes no', 'PidFile none', 'PasswordAuthentication no', 'KbdInteractiveAuthentication no'],
  ]);
  await sandbox.runShell(
    server.namespace,
    ['host', 'user'].map((name) => `ssh-keygen -q -t ed25519 -N '' -f ${name}`),
  );
  sandbox.startProcess(
    server.namespace,
    'server',
    `sh -c 'mount -t tmpfs none /run && mkdir /run/sshd && exec /usr/sbin/sshd -De -f ${settings}'`,
  );
  await sandbox.waitForLog('server', 'Server listening');
  const cipher = chooseSetting('cipher', ['chacha20-poly1305@openssh.com', 'aes128-ctr'], ['aes256-gcm@openssh.com']);
  const sshCommand = `ssh -F none -i user -p ${port} -c ${cipher} -o StrictHostKeyChecking=no -o UserKnownHostsFile=known ${server.address}`;
  if (context.workload === 'shell') {
    const shell = sandbox.startProcess(client.namespace, 'client', `${sshCommand} cat`);
    return writeStdinRepeatedly(
      context,
      shell,
      () => rng.drawLogUniform(1, 300),
      () => rng.drawLogUniform(80, 2000),
    );
  }
  const buildNoiseCommand = () => `head -c ${rng.drawLogUniform(20_000, 2e6)} /dev/urandom`;
  const buildCopyCommand = () =>
    rng.drawBoolean(0.5)
      ? `${sshCommand} -n ${buildNoiseCommand()} > copy`
      : `${buildNoiseCommand()} | ${sshCommand} wc -c`;
  return repeatWithPauses(
    context,
    () => rng.drawLogUniform(500, 5000),
    () => sandbox.runShell(client.namespace, [buildCopyCommand()]),
  );
});

export const quic = defineCarrier('benign', ['browsing', 'file-transfer'], async (context) => {
  const { sandbox, client, rng } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 443);
  const { cert, key } = await createCertificate(sandbox, 'server', rng.pick(['ec', 'rsa']), rng.drawInteger(40, 160));
  const maxFileBytes = context.workload === 'browsing' ? 100_000 : 4e6;
  for (let index = 0; index < 6; index++)
    sandbox.writeFile(`site/${index}`, randomBytes(rng.drawLogUniform(maxFileBytes / 30, maxFileBytes)));
  sandbox.startProcess(server.namespace, 'server', `gtlsserver -q -d site ${server.address} ${port} ${key} ${cert}`);
  return repeatWithPauses(
    context,
    () => rng.drawLogUniform(500, 5000),
    () => {
      const name = drawSiteName(rng);
      const files = Array.from(
        { length: rng.drawInteger(1, 3) },
        () => `https://${name}/${rng.drawInteger(0, 5)}`,
      ).join(' ');
      return sandbox.runShell(client.namespace, [
        `gtlsclient -q --exit-on-all-streams-close --sni ${name} ${server.address} ${port} ${files}`,
      ]);
    },
  );
});

export const dtls = defineCarrier('benign', ['voip', 'telemetry'], async (context) => {
  const { sandbox, client, rng } = context;
  const server = await createServerHost(context);
  const port = chooseServerPort(context, 5684);
  const { cert, key } = await createCertificate(sandbox, 'server', rng.pick(['ec', 'rsa']), 0);
  const processes = [
    sandbox.startProcess(
      server.namespace,
      'server',
      `openssl s_server -dtls1_2 -4 -accept ${port} -cert ${cert} -key ${key} -quiet`,
    ),
  ];
  processes.push(
    sandbox.startProcess(
      client.namespace,
      'client',
      `openssl s_client -dtls1_2 -connect ${server.address}:${port} -nocommands`,
    ),
  );
  await sandbox.waitForLog('client', 'Cipher is');
  const [maxMessageBytes, pauseMs] =
    context.workload === 'voip'
      ? [rng.drawInteger(80, 200), 20]
      : [rng.drawInteger(100, 1000), rng.drawLogUniform(200, 2000)];
  const [startedAtMs] = await Promise.all(
    processes.map((child) =>
      writeStdinRepeatedly(
        context,
        child,
        () => rng.drawInteger(maxMessageBytes / 2, maxMessageBytes) | 0,
        () => pauseMs,
      ),
    ),
  );
  return startedAtMs;
});

/** A second TLS client, whose ClientHello is as long as Tor's. */
export const curl = defineCarrier('benign', ['browsing'], (context) => {
  const { sandbox, client, rng } = context;
  return repeatWithPauses(
    context,
    () => rng.drawLogUniform(200, 2500),
    () => {
      const name = drawSiteName(rng);
      const files = Array.from(
        { length: rng.drawInteger(1, 4) },
        () => `-o page https://${name}/${rng.drawLogUniform(100, 60_000)}/`,
      );
      const options = `${rng.pick(['--http1.1', '--http2'])} ${rng.pick(['', '', '--tls-max 1.2'])} -b c=${rng.drawLetters(rng.drawLogUniform(1, 900))}`;
      return sandbox.runShell(client.namespace, [
        `curl -qsSk -m 30 --resolve ${name}:443:${SITE_ADDRESSES.get(name)} ${options} ${files.join(' ')}`,
      ]);
    },
  );
});
