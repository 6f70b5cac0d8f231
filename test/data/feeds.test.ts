import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { addFeed } from '../../main/features/feeds/repository.ts';
import { runFeed } from '../../main/features/feeds/run-feed.ts';
import { importAndReadFlows, readStoredFlows } from '../support/feeds.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { scratchDirectory } from '../support/temp-files.ts';
import { openTempWorkspace } from '../support/workspace.ts';

test.each([
  'captures/labelled/tor/tor.pcap',
  'dialects/darknet2020-first-199-rows.csv',
  'dialects/iscxvpn2016-60s.arff',
  'logs/aws-vpc/v2_with_header.log',
  'logs/nfdump/tor_full.nfdump.csv',
  'logs/nfstream/live_capture.csv',
  'logs/suricata/eve_flow_alert_dns_stats.json',
  'logs/suricata/eve_tls_alert.json',
  'logs/zeek/mixed_sample.zeek.ndjson',
  'logs/zeek/ssl_with_tor.log',
])('%s, watched while it is written in three parts, gives the flows and verdicts of its import', async (name) => {
  const workspace = openTempWorkspace();
  const directory = scratchDirectory();
  const content = fs.readFileSync(getRealDataPath(name));
  const { id } = addFeed(workspace, 'folder', directory);
  let writtenBytes = 0;
  for (const fraction of [0.4, 0.7, 1]) {
    const end = content.indexOf('\n', Math.floor(content.length * fraction)) + 1 || content.length;
    fs.appendFileSync(path.join(directory, 'growing'), content.subarray(writtenBytes, (writtenBytes = end)));
    await runFeed(workspace, id, { signal: new AbortController().signal, once: true });
  }
  expect(await readStoredFlows(workspace)).toEqual(await importAndReadFlows(getRealDataPath(name)));
});
