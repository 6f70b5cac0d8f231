// Installs the package as users do, outside the checkout. It needs the npm registry.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { APP_ROOT } from '../../main/platform/paths.ts';

/** `npm run` puts the checkout's settings in the environment. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
);

function runCommand(cwd: string, command: string, ...args: string[]) {
  return execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });
}

const SOURCES = {
  'the packed tarball': (directory: string) =>
    path.join(directory, runCommand(APP_ROOT, 'npm', 'pack', '--silent', '--pack-destination', directory).trim()),
  'a git URL': () => `git+${pathToFileURL(APP_ROOT)}#${runCommand(APP_ROOT, 'git', 'rev-parse', 'HEAD').trim()}`,
};

test.each(Object.entries(SOURCES))(
  'installed from %s, it scans, imports and serves',
  async (_, sourceIn) => {
    const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-install-'));
    onTestFinished(() => fs.rmSync(directory, { recursive: true }));
    fs.writeFileSync(path.join(directory, 'package.json'), '{}');
    runCommand(directory, 'npm', 'install', sourceIn(directory));
    console.log(`Installed on Node ${runCommand(directory, 'node', '--version')}`);

    const nightjar = path.join(directory, 'node_modules/.bin/nightjar');
    const sample = 'node_modules/nightjar/resources/sample/office.pcap.gz';
    expect(runCommand(directory, nightjar, 'scan', sample)).toContain('WireGuard');
    runCommand(directory, nightjar, 'import', sample, '--workspace', 'workspace');
    expect(
      Number(runCommand(directory, nightjar, 'query', 'verdict:tor', '--count', '--workspace', 'workspace')),
    ).toBeGreaterThan(0);
    expect(runCommand(directory, nightjar, 'doctor', '--workspace', 'workspace')).toContain('all readable');

    const server = spawn(nightjar, ['serve', '--workspace', 'workspace'], { cwd: directory, env });
    try {
      const [address] = await once(readline.createInterface(server.stdout), 'line');
      expect(await (await fetch(address)).text()).toContain('<title>Nightjar</title>');
    } finally {
      server.kill();
      await once(server, 'close');
    }
  },
  900_000,
);
