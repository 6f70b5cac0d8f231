import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { runSaveCasePacketsJob, runSavePacketsJob } from '../../../../main/features/exports/save-packets.ts';
import { addFeed } from '../../../../main/features/feeds/repository.ts';
import { runFeed } from '../../../../main/features/feeds/run-feed.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { getSource } from '../../../../main/storage/sources.ts';
import { readFlowFile } from '../../../support/flow-rows.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { createUdpConversation, encodePcap, mergeByTime, START_US } from '../../../support/traffic/packets.ts';
import { createWireGuardFlow } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { escalateOpenAlerts } from '../cases/case-helpers.ts';

const TUNNEL_FLOW = { src_ip: '10.0.0.1', packet_sizes: [148, -92, 128, -128] };

/** A tunnel spans the first two files, and a DNS flow is in the third. Every packet is mirrored. */
async function ingestRotatedCaptures() {
  const workspace = openTempWorkspace();
  const directory = scratchDirectory();
  const tunnel = createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51_820]);
  const dns = createUdpConversation(['10.0.0.2', 40_001], ['10.0.0.53', 53], [30], { start: START_US + 1e6 });
  const mirrored = mergeByTime(tunnel, tunnel, dns, dns);
  const files = [mirrored.slice(0, 4), mirrored.slice(4, 8), mirrored.slice(8)].map((packets, index) => {
    const file = path.join(directory, `ring-${index}.pcap`);
    fs.writeFileSync(file, encodePcap(packets));
    return file;
  });
  const { id } = addFeed(workspace, 'folder', directory);
  await runFeed(workspace, id, { signal: new AbortController().signal, once: true });
  const request = { workspace: workspace.directory, path: path.join(scratchDirectory(), 'saved.pcapng') };
  const savePackets = async (query: string, alsoTry: string[] = []) => {
    const warnings: string[] = [];
    const input = { ...request, where: parseQuery(query), alsoTry };
    const result = await runSavePacketsJob(input, { onWarning: (warning) => warnings.push(warning) });
    return { ...result, warnings, savedFlows: (await readFlowFile(request.path)).flows };
  };
  return { workspace, id, files, request, savePackets };
}

test("a feed's flow is saved from every file that it spans, even a renamed and compressed one", async () => {
  const { workspace, id, files, savePackets } = await ingestRotatedCaptures();
  expect(getSource(workspace.db, id).ingestStats).toMatchObject({ read: 10, used: 5, skipped: [{ count: 5 }] });
  fs.writeFileSync(`${files[0]}.1.gz`, gzipSync(fs.readFileSync(files[0])));
  fs.rmSync(files[0]);
  expect(await savePackets('verdict:vpn')).toMatchObject({ packets: 4, warnings: [], savedFlows: [TUNNEL_FLOW] });
});

test("a case's flows from a feed are saved", async () => {
  const { workspace, request } = await ingestRotatedCaptures();
  const caseId = (await escalateOpenAlerts(workspace, { title: 'Tunnel' })).result;
  expect(await runSaveCasePacketsJob({ ...request, caseId })).toEqual({ packets: 4, flows: 1, flowsWithoutPackets: 0 });
  expect((await readFlowFile(request.path)).flows).toMatchObject([TUNNEL_FLOW]);
});

test('packets of files that have left the directory are reported, and saved once the files are located', async () => {
  const { files, savePackets } = await ingestRotatedCaptures();
  const movedPath = path.join(scratchDirectory(), 'archived.pcap');
  fs.renameSync(files[0], movedPath);
  fs.rmSync(files[2]);
  expect(await savePackets('*')).toMatchObject({
    packets: 2,
    flowsWithoutPackets: 1,
    warnings: [expect.stringContaining('Some packets of 1 flow'), expect.stringContaining('the packets of 1 flow')],
  });
  await expect(savePackets('dst_port:53')).rejects.toMatchObject({ code: 'capture-moved' });
  expect(await savePackets('verdict:vpn', [movedPath])).toMatchObject({ warnings: [], savedFlows: [TUNNEL_FLOW] });
});
