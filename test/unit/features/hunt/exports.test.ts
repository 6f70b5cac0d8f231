import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { runSavePacketsJob } from '../../../../main/features/exports/save-packets.ts';
import { runExportFlowsJob } from '../../../../main/features/hunt/export-flows.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { readParquet } from '../../../../main/ingest/parquet/read-batches.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { parseJsonLines } from '../../../support/command.ts';
import { readFlowFile } from '../../../support/flow-rows.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { createSocksFlow, createWireGuardFlow, saveCapture } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

async function importTestCapture() {
  const workspace = openTempWorkspace();
  const directory = scratchDirectory();
  const capture = saveCapture(directory, 'office.pcap', [
    createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820]),
    createSocksFlow(['10.0.0.2', 40_000], ['198.51.100.3', 1080]),
  ]);
  await importFiles(workspace, [capture]);
  return {
    capture,
    request: { workspace: workspace.directory, where: parseQuery('verdict:vpn'), path: path.join(directory, 'out') },
  };
}

test('an export contains the matching flows, with the selected fields', async () => {
  const { request } = await importTestCapture();
  await runExportFlowsJob({ ...request, format: 'json', fields: ['src_ip', 'dst_packets'] });
  expect(parseJsonLines(fs.readFileSync(request.path, 'utf8'))).toMatchObject([
    { src_ip: '10.0.0.1', dst_packets: 2, file: 'office.pcap' },
  ]);
  await runExportFlowsJob({ ...request, format: 'parquet', fields: [] });
  const [{ texts, lists }] = await Array.fromAsync(readParquet(request.path));
  expect([texts.service?.values, [...(lists.packet_sizes?.values ?? [])]]).toEqual([
    ['WireGuard'],
    [148, -92, 128, -128],
  ]);
});

test('packets are read only from the imported capture, even after it has moved', async () => {
  const { capture, request } = await importTestCapture();
  fs.renameSync(capture, `${capture}.moved`);
  saveCapture(path.dirname(capture), 'office.pcap', [
    createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820]),
  ]);
  await expect(runSavePacketsJob(request)).rejects.toThrow('office.pcap has moved or changed');
  expect(await runSavePacketsJob({ ...request, alsoTry: [`${capture}.moved`] })).toMatchObject({
    packets: 4,
    flows: 1,
  });
  const { flows } = await readFlowFile(request.path);
  expect(flows).toMatchObject([{ src_ip: '10.0.0.1', packet_sizes: [148, -92, 128, -128] }]);
});
