import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { getRealDataPath } from '../support/real-data.ts';
import { ensureLargeInput, NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

/** The first run is untimed, so that every command finds the file in the page cache. */
function measureWithWarmCache(command: string[], runCount = 5) {
  timeCommandRuns(command, { runs: 1 });
  const { seconds, megabytes } = timeCommandRuns(command, { runs: runCount });
  return { seconds, megabytes };
}

const capture = ensureLargeInput('large.pcap');
const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-bench-'));
const results = {
  'nightjar scan': measureWithWarmCache([...NIGHTJAR_COMMAND, 'scan', capture]),
  ndpiReader: measureWithWarmCache(['ndpiReader', '-q', '-i', capture]),
  'nfpcapd (only meters)': measureWithWarmCache(['nfpcapd', '-r', capture, '-w', directory]),
  'nightjar scan, ten times the input': measureWithWarmCache(
    [...NIGHTJAR_COMMAND, 'scan', ensureLargeInput('large.pcap', 10)],
    3,
  ),
  'nightjar scan, a small file': measureWithWarmCache([
    ...NIGHTJAR_COMMAND,
    'scan',
    getRealDataPath('captures/labelled/tor/tor.pcap'),
  ]),
};
fs.rmSync(directory, { recursive: true });

const scanSeconds = results['nightjar scan'].seconds;
console.table(results);
console.log(`${(results.ndpiReader.seconds / scanSeconds).toFixed(2)} times as fast as ndpiReader`);
console.log(
  `Ten times the input takes ${(results['nightjar scan, ten times the input'].seconds / scanSeconds).toFixed(1)} times as long`,
);
