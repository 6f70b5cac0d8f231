// Electron on Linux loads the system's GLib, and sharp's native build crashes beside a recent one.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { getResourcePath } from '../../main/platform/paths.ts';
import { CACHE_DIRECTORY } from '../bench/measure.ts';
import { parseJsonLines, runNightjar } from '../support/command.ts';
import { drawDirectory } from '../support/synthetic-images.ts';
import { scratchDirectory } from '../support/temp-files.ts';

const prefix = path.join(CACHE_DIRECTORY, 'glib');
const env = { ...process.env, LD_PRELOAD: path.join(prefix, 'lib/libgobject-2.0.so.0') };

beforeAll(() => {
  if (!fs.existsSync(env.LD_PRELOAD))
    execFileSync('micromamba', ['create', '-yq', '-p', prefix, '-c', 'conda-forge', 'glib>=2.90']);
}, 600_000);

test('images are classified beside a recent GLib', async () => {
  const examples = await drawDirectory(scratchDirectory(), ['discs', 'stripes'], 4, { sorted: true });
  const queries = await drawDirectory(scratchDirectory(), ['discs', 'stripes'], 1, { from: 10 });
  const { status, stdout } = runNightjar(['images', 'classify', queries, '--examples', examples, '--format', 'json'], {
    env,
  });
  expect(status).toBe(0);
  expect(parseJsonLines(stdout).map(({ category }) => category)).toEqual(['discs', 'stripes']);
});

test('a Word report with a chart is written beside a recent GLib', () => {
  const directory = scratchDirectory();
  const capture = getResourcePath('sample/office.pcap.gz');
  const runInWorkspace = (...args: string[]) =>
    runNightjar([...args, '--workspace', 'workspace'], { env, cwd: directory });
  expect(runInWorkspace('import', capture).status).toBe(0);
  expect(runInWorkspace('case', 'create', '--title', 'VPN', '--query', 'verdict:vpn')).toMatchObject({ status: 0 });
  expect(runInWorkspace('report', '1', '--out', 'report.docx')).toMatchObject({ status: 0 });
  const report = fs.readFileSync(path.join(directory, 'report.docx'), 'latin1');
  expect(report.match(/word\/media\/\w+\.png/)).not.toBeNull();
});
