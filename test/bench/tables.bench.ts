// Scan time for a large CICFlowMeter table, compared with pandas and XGBoost, and the ingest rate of each log format.
import fs from 'node:fs';
import path from 'node:path';
import { getRealDataPath } from '../support/real-data.ts';
import { LOG_WRITERS } from '../support/traffic/logs.ts';
import { CACHE_DIRECTORY, ensureLargeInput, ensurePython, NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

const RECORD_COUNT = 600_000;

const PEER_SCRIPT = `
import sys, numpy, pandas, xgboost
step, table, model = sys.argv[1:]
rows = pandas.read_csv(table, engine='pyarrow')
x = rows.iloc[:, 7:83].replace([numpy.inf, -numpy.inf], numpy.nan).astype('float32')
trees = xgboost.XGBClassifier()
if step == 'train':
    trees.fit(x, rows['Label'] == 'VPN').save_model(model)
else:
    trees.load_model(model)
    print(trees.predict(x).sum())
`;

function compareWithPeer() {
  const table = ensureLargeInput('large.csv');
  const model = path.join(CACHE_DIRECTORY, 'peer-model.json');
  const buildPeerCommand = (step: string, file: string) => [ensurePython(), '-c', PEER_SCRIPT, step, file, model];
  if (!fs.existsSync(model))
    timeCommandRuns(buildPeerCommand('train', getRealDataPath('flows/darknet.csv.gz')), { runs: 1 });
  const peerRun = timeCommandRuns(buildPeerCommand('score', table));
  const nightjarRun = timeCommandRuns([...NIGHTJAR_COMMAND, 'scan', table]);
  const smallFileRun = timeCommandRuns(
    [...NIGHTJAR_COMMAND, 'scan', getRealDataPath('dialects/darknet2020-first-199-rows.csv')],
    { runs: 5 },
  );
  console.table({
    'pandas, pyarrow and XGBoost on large.csv': { seconds: peerRun.seconds, megabytes: peerRun.megabytes },
    'scan large.csv': {
      seconds: nightjarRun.seconds,
      megabytes: nightjarRun.megabytes,
      'times as fast': +(peerRun.seconds / nightjarRun.seconds).toFixed(1),
    },
    'scan of 199 rows': { seconds: smallFileRun.seconds, megabytes: smallFileRun.megabytes },
  });
}

/** Writes half a day of traffic from 2,000 hosts. Records differ in time, port and sizes. */
function writeLog(file: string, logWriter: (typeof LOG_WRITERS)[string]) {
  const flows = Array.from({ length: RECORD_COUNT / logWriter.recordsPerFlow }, (_, index) => ({
    start: 1_700_000_000 + (index * 86_017) / 1e6,
    duration: (index % 9973) / 1000,
    src: `10.1.${index % 8}.${(index * 7) % 251}`,
    sport: 1024 + (index % 60_013),
    dst: `93.184.${index % 97}.${index % 101}`,
    dport: index % 3 ? 443 : 80,
    sent: { packets: 2 + (index % 17), bytes: 200 + (index % 1999) },
    received: { packets: 2 + (index % 23), bytes: 200 + (index % 19_997) },
  }));
  fs.writeFileSync(`${file}.part`, logWriter.formatLog(flows));
  fs.renameSync(`${file}.part`, file);
}

function measureLogRates() {
  const workspace = path.join(CACHE_DIRECTORY, 'log-workspace');
  const removeWorkspace = () => fs.rmSync(workspace, { recursive: true, force: true });
  const rates = Object.entries(LOG_WRITERS).map(([format, logWriter]) => {
    const file = path.join(CACHE_DIRECTORY, `${format.replaceAll(' ', '-')}.log`);
    if (!fs.existsSync(file)) writeLog(file, logWriter);
    const scan = timeCommandRuns([...NIGHTJAR_COMMAND, 'scan', file], { runs: 1 });
    const importRun = timeCommandRuns([...NIGHTJAR_COMMAND, 'import', file, '--workspace', workspace], {
      runs: 1,
      before: removeWorkspace,
    });
    const computeRate = (seconds: number) => Math.round(RECORD_COUNT / seconds / 1000) * 1000;
    return [
      format,
      {
        'scan, records/s': computeRate(scan.seconds),
        'import, records/s': computeRate(importRun.seconds),
        megabytes: importRun.megabytes,
      },
    ];
  });
  removeWorkspace();
  console.table(Object.fromEntries(rates));
}

compareWithPeer();
measureLogRates();
