import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { REPORT_FORMATS } from '../../main/shared/api/reports.ts';
import { START_US } from '../support/traffic/packets.ts';
import { createSocksFlow, createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-bench-'));
const buildCommand = (...args: string[]) => [
  ...NIGHTJAR_COMMAND,
  ...args,
  '--workspace',
  path.join(directory, 'workspace'),
];
const runCommand = (...args: string[]) =>
  execFileSync(process.execPath, buildCommand(...args).slice(1), { stdio: 'pipe' });

// Every flow is flagged, across 200 hosts and 2,000 peers, so that every table reaches its maximum length.
const flows = Array.from({ length: 10_000 }, (_, index) => {
  const host = `10.0.0.${1 + (index % 200)}`;
  const peer = `198.18.${index % 8}.${1 + ((index % 2000) >> 3)}`;
  const start = START_US + index * 8e6;
  return index % 3
    ? createWireGuardFlow([host, 20_000 + index], [peer, 51820], start)
    : createSocksFlow([host, 20_000 + index], [peer, 1080], start);
});
runCommand('import', saveCapture(directory, 'day.pcap', flows));
runCommand('case', 'create', '--title', 'Tunnels', '--query', '*');

const timeReport = (format: string, ...extraArgs: string[]) =>
  timeCommandRuns(buildCommand('report', '1', '--out', path.join(directory, `report.${format}`), ...extraArgs)).seconds;
console.table(
  Object.keys(REPORT_FORMATS).map((format) => ({
    format,
    seconds: timeReport(format),
    pseudonymised: timeReport(format, '--pseudonymise'),
  })),
);
fs.rmSync(directory, { recursive: true });
