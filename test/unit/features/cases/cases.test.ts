import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { attachFiles, getAttachmentPath, readImageDataUrl } from '../../../../main/features/cases/attachments.ts';
import { closeCase, createCase, reopenCase, updateCase } from '../../../../main/features/cases/case-actions.ts';
import { readCase } from '../../../../main/features/cases/case-details.ts';
import { findRelatedCases, listCases } from '../../../../main/features/cases/case-search.ts';
import { addNote, addTask } from '../../../../main/features/cases/notes-and-tasks.ts';
import { saveObservable } from '../../../../main/features/cases/observable-actions.ts';
import { mergeCases, relinkEvidence } from '../../../../main/features/cases/relink.ts';
import { saveTemplate } from '../../../../main/features/cases/templates.ts';
import { runSaveCasePacketsJob } from '../../../../main/features/exports/save-packets.ts';
import { runImportHostFileJob } from '../../../../main/features/hosts/import-host-file.ts';
import { removeHostFile } from '../../../../main/features/hosts/repository.ts';
import { removeSource } from '../../../../main/features/scoring/reconcile/commit-reconciled.ts';
import { addRelayList } from '../../../../main/features/scoring/relay-lists.ts';
import { runRescoreJob } from '../../../../main/features/scoring/rescore.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { getResourcePath } from '../../../../main/platform/paths.ts';
import { suggestTechniques } from '../../../../main/shared/flows/attack.ts';
import { HOUR } from '../../../../main/shared/format/format.ts';
import { renderNote } from '../../../../main/shared/format/markdown.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { undoAction } from '../../../../main/storage/actions.ts';
import { verifyAuditChain } from '../../../../main/storage/audit.ts';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { readFlowFile } from '../../../support/flow-rows.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createTcpConnection, START_US } from '../../../support/traffic/packets.ts';
import { saveCapture } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, GATEWAY, importFlows, queryAlerts } from '../alerts/alert-helpers.ts';
import { addQueryEvidence, escalateOpenAlerts } from './case-helpers.ts';

const hashFile = (file: string) => createHash('sha256').update(fs.readFileSync(file)).digest('hex');
const createBrowsingFlows = (host: string) => [
  createTcpConnection([host, 41_000], ['198.51.100.80', 9001], [200, { reply: 900 }]),
];

describe('escalating', () => {
  test('all 500 flows of an alert are linked, and moving one to another case appears in both histories and can be undone', async () => {
    const workspace = openTempWorkspace();
    await importFlows(workspace, createWireGuardFlows('10.0.0.1', 500));
    const firstCaseId = (await escalateOpenAlerts(workspace, { title: 'First' })).result;
    const secondCaseId = createCase(workspace.db, { title: 'Second' }).result;
    const { flows } = await readCase(workspace, firstCaseId);
    expect(new Set(flows.map((flow) => flow.src_port)).size).toBe(500);

    const { actionId } = relinkEvidence(workspace.db, firstCaseId, { flowIds: [flows[7].id] }, secondCaseId);
    expect((await readCase(workspace, firstCaseId)).flows).toEqual(flows.toSpliced(7, 1));
    expect((await readCase(workspace, secondCaseId)).flows).toMatchObject([
      { src_port: 20_007, reasons: flows[7].reasons },
    ]);

    undoAction(workspace.db, actionId);
    const firstCase = await readCase(workspace, firstCaseId);
    const secondCase = await readCase(workspace, secondCaseId);
    expect([firstCase.flows, secondCase.flows]).toEqual([flows, []]);
    const moved = ['Moved 1 flow from case 1 to case 2', 'Undid: Moved 1 flow from case 1 to case 2'];
    expect(firstCase.history.map(({ summary }) => summary)).toEqual([
      'Opened case 1 with 1 alert (500 flows)',
      ...moved,
    ]);
    expect(secondCase.history.map(({ summary }) => summary)).toEqual(['Opened case 2', ...moved]);
    expect(verifyAuditChain(workspace.db).fault).toBeNull();
  });

  test('500 alerts leave the queue at once; one can be moved, and one that is unlinked returns', async () => {
    const workspace = openTempWorkspace();
    await importFlows(
      workspace,
      ...Array.from({ length: 500 }, (_, index) => createWireGuardFlows(`10.0.${index >> 7}.${(index & 127) + 1}`, 1)),
    );
    const { result: id } = await escalateOpenAlerts(workspace, { title: 'Many' });
    const { citations } = await readCase(workspace, id);
    expect([citations.length, queryAlerts(workspace).length]).toEqual([500, 0]);

    const moved = relinkEvidence(workspace.db, id, { citationIds: [citations[0].id] }, { title: 'Apart' });
    expect(listCases(workspace.db).map(({ alerts }) => alerts)).toEqual([1, 499]);
    undoAction(workspace.db, moved.actionId);
    const unlinked = relinkEvidence(workspace.db, id, { citationIds: [citations[1].id] }, null);
    expect(queryAlerts(workspace).map(({ host }) => host)).toEqual([citations[1].alert?.host]);
    undoAction(workspace.db, unlinked.actionId);
    expect((await readCase(workspace, id)).citations).toEqual(citations);
  });

  test('an escalation can be undone and redone, and later flows raise a new alert', async () => {
    const workspace = openTempWorkspace();
    await importFlows(workspace, createWireGuardFlows('10.0.0.1', 3));
    const undone = undoAction(workspace.db, (await escalateOpenAlerts(workspace, { title: 'A' })).actionId);
    expect([listCases(workspace.db), queryAlerts(workspace).length]).toEqual([[], 1]);
    undoAction(workspace.db, undone.actionId);
    await importFlows(workspace, createWireGuardFlows('10.0.0.1', 2, { start: START_US + 2 * HOUR }));
    expect(
      queryAlerts(workspace, {})
        .map(({ status, flows }) => `${status} ${flows}`)
        .sort(),
    ).toEqual(['escalated 3', 'open 2']);
    expect((await readCase(workspace, 1)).flows).toHaveLength(3);
  });

  test('closing a case closes its alerts and blocks new evidence, and reopening it restores them', async () => {
    const workspace = openTempWorkspace();
    await importFlows(workspace, createWireGuardFlows('10.0.0.1', 1), createWireGuardFlows('10.0.0.2', 1));
    await escalateOpenAlerts(workspace, { title: 'A' }, '10.0.0.1');
    closeCase(workspace.db, 1, 'authorised', 'A supplier');
    expect(queryAlerts(workspace, { status: 'closed' })).toMatchObject([
      { host: '10.0.0.1', resolution: 'authorised' },
    ]);
    await expect(escalateOpenAlerts(workspace, 1)).rejects.toThrow('Case 1 is closed');
    reopenCase(workspace.db, 1);
    expect(queryAlerts(workspace, { status: 'escalated' })).toMatchObject([{ host: '10.0.0.1' }]);
  });

  test('a flow that is cited twice counts once, under its alert', async () => {
    const workspace = openTempWorkspace();
    await importFlows(workspace, createWireGuardFlows('10.0.0.1', 2), createBrowsingFlows('10.0.0.1'));
    await addQueryEvidence(workspace, { title: 'A' }, '*');
    await escalateOpenAlerts(workspace, 1);
    const { flows, extent, citations, observables } = await readCase(workspace, 1);
    expect([flows.length, extent.flows, observables[0].flows]).toEqual([3, 3, 3]);
    expect(flows.filter(({ citationId }) => citationId === citations[1].id)).toHaveLength(2);
  });
});

describe('stored evidence', () => {
  test('survives a rescore and removal of the source and asset list, and its packets can still be saved', async () => {
    const workspace = openTempWorkspace();
    const capture = saveCapture(scratchDirectory(), 'day.pcap', [
      ...createWireGuardFlows('10.0.0.1', 2),
      ...createBrowsingFlows('10.0.0.1'),
      ...createWireGuardFlows('10.0.0.2', 1),
    ]);
    await importFiles(workspace, [capture]);
    await runImportHostFileJob({
      workspace: workspace.directory,
      path: writeTempFile('assets.csv', 'ip,hostname\n10.0.0.1,desk-7\n'),
    });
    await addQueryEvidence(workspace, { title: 'A' }, 'ip:10.0.0.1');
    const before = await readCase(workspace, 1);
    expect(before.sources).toMatchObject([{ name: 'day.pcap', sha256: hashFile(capture) }]);
    expect(before.hosts[0].holders).toMatchObject([{ name: 'desk-7', source: 'assets.csv' }]);
    expect(before.scorings[0].models.find(({ name }) => name === 'opaque')?.sha256).toBe(
      hashFile(getResourcePath('models/opaque.model')),
    );

    await addRelayList(
      workspace,
      writeTempFile(
        'relays.json',
        JSON.stringify({ relays: [{ or_addresses: ['198.51.100.80:9001'], flags: ['Guard'] }] }),
      ),
    );
    await runRescoreJob({ workspace: workspace.directory, sourceIds: [1] }, {});
    expect(await workspace.flows.count({ where: parseQuery('verdict:tor') })).toBe(1);
    await removeSource(workspace, 1);
    removeHostFile(workspace, 1);
    expect(await readCase(workspace, 1)).toEqual(before);

    const request = { workspace: workspace.directory, caseId: 1, path: path.join(scratchDirectory(), 'case.pcapng') };
    await expect(runSaveCasePacketsJob(request)).rejects.toThrow('day.pcap has moved');
    await runSaveCasePacketsJob({ ...request, alsoTry: [capture] });
    const listPacketCounts = (flows: { src_port: number | null; packets: number | null }[]) =>
      flows.map((flow) => `${flow.src_port} ${flow.packets}`).sort();
    expect(listPacketCounts((await readFlowFile(request.path)).flows)).toEqual(listPacketCounts(before.flows));
  });

  test("includes the sensor's record id", async () => {
    const workspace = openTempWorkspace();
    const record = {
      ts: 1700000000,
      uid: 'CAbc12',
      'id.orig_h': '10.0.0.1',
      'id.orig_p': 4,
      'id.resp_h': '203.0.113.9',
      'id.resp_p': 5,
      proto: 'tcp',
      conn_state: 'SF',
    };
    await importFiles(workspace, [writeTempFile('conn.log', `${JSON.stringify(record)}\n`)]);
    await addQueryEvidence(workspace, { title: 'A' }, '*');
    expect((await readCase(workspace, 1)).flows).toMatchObject([{ record_id: 'CAbc12', bytes: null }]);
  });

  test('attachments are identified by hash and content type, and rejected if modified', async () => {
    const workspace = openTempWorkspace();
    createCase(workspace.db, { title: 'A' });
    const imagePath = getResourcePath('icons/icon.png');
    await attachFiles(workspace, 1, [{ path: imagePath }, { path: writeTempFile('fake.png', '<svg onload="x"/>') }]);
    const { attachments } = await readCase(workspace, 1);
    expect(attachments).toMatchObject([{ sha256: hashFile(imagePath), imageType: 'image/png' }, { imageType: null }]);
    expect(await readImageDataUrl(workspace, attachments, 'fake.png')).toBeNull();
    fs.appendFileSync(getAttachmentPath(workspace, hashFile(imagePath)), 'x');
    await expect(readImageDataUrl(workspace, attachments, 'icon.png')).rejects.toThrow('no longer matches its hash');
  });
});

describe('several cases', () => {
  test('are linked by hosts, flagged peers and typed values, but not by ordinary traffic', async () => {
    const workspace = openTempWorkspace();
    await importFlows(
      workspace,
      createWireGuardFlows('10.0.0.1', 1),
      createBrowsingFlows('10.0.0.1'),
      createWireGuardFlows('10.0.0.2', 1),
      createBrowsingFlows('10.0.0.3'),
    );
    for (const host of [1, 2, 3]) await addQueryEvidence(workspace, { title: `Host ${host}` }, `ip:10.0.0.${host}`);
    saveObservable(workspace.db, { title: 'Tip' }, { type: 'ip', value: ' 10[.]0.0.1' });
    expect(findRelatedCases(workspace.db, 1, (await readCase(workspace, 1)).observables)).toMatchObject([
      { title: 'Tip', shared: ['10.0.0.1'] },
      { title: 'Host 2', shared: [GATEWAY[0]] },
    ]);
    expect(() => saveObservable(workspace.db, 1, { type: 'ip', value: '10.0.0' })).toThrow(
      'is not of the type Address',
    );
  });

  test('merge with all their content and history under the stricter TLP, and separate on undo', async () => {
    const workspace = openTempWorkspace();
    const { db } = workspace;
    await importFlows(workspace, createWireGuardFlows('10.0.0.1', 1), createWireGuardFlows('10.0.0.2', 2));
    await escalateOpenAlerts(workspace, { title: 'Kept', tlp: 'green', tags: ['a'] }, '10.0.0.1');
    await escalateOpenAlerts(
      workspace,
      { title: 'Gone', template: 'referral to hr', severity: 'critical' },
      '10.0.0.2',
    );
    addNote(db, 2, 'Überprüft');
    const before = listCases(db);
    const { actionId } = mergeCases(db, 2, 1);
    expect(listCases(db, { text: 'ÜBERPRÜFT 10.0.0.2 203.0.113' })).toMatchObject([
      { id: 1, tlp: 'red', severity: 'critical', tags: ['a', 'hr'], flows: 3, tasks: 4 },
    ]);
    expect(listCases(db, { text: 'absent' })).toEqual([]);
    expect((await readCase(workspace, 1)).history.map(({ kind }) => kind.slice(6))).toEqual([
      'create',
      'create',
      'note',
      'merge',
    ]);
    expect(() => addNote(db, 2, 'Late')).toThrow('merged into case 1');
    undoAction(db, actionId);
    expect(listCases(db)).toEqual(before.map((caseSummary) => ({ ...caseSummary, updatedAt: expect.any(Number) })));
  });

  test('can start from a case that was saved as a template', async () => {
    const workspace = openTempWorkspace();
    createCase(workspace.db, { title: 'Model' });
    updateCase(workspace.db, 1, { tlp: 'red', techniques: ['T1572'] });
    addTask(workspace.db, 1, 'Call the site');
    saveTemplate(workspace.db, 1, 'Ours');
    const { result } = createCase(workspace.db, { title: 'Next', template: 'Ours' });
    expect(await readCase(workspace, result)).toMatchObject({
      tlp: 'red',
      techniques: ['T1572'],
      tasks: [{ title: 'Call the site' }],
    });
  });
});

test('suggested techniques depend on the verdict and the attack type', () => {
  expect(suggestTechniques([{ verdict: 'tor', service: 'Tor' }])).toContain('T1090.003');
  expect(suggestTechniques([{ verdict: 'attack', service: 'SSH-Patator' }])).toEqual(['T1110']);
  expect(suggestTechniques([{ verdict: 'benign', service: null }])).toEqual([]);
});

test('a note renders attached images, and never emits raw HTML, external images or script links', async () => {
  expect(renderNote('![a](<my shot.png>)', (name) => (name === 'my shot.png' ? 'data:x' : undefined))).toContain(
    '<img src="data:x"',
  );
  const tokenArbitrary = fc.constantFrom(
    '<script>',
    '<img src=x>',
    '![',
    '[',
    '](',
    ')',
    'http://a/b.png',
    'javascript:x',
    '"',
    '\n',
    '`',
    '%',
    '<',
    '>',
  );
  await fc.assert(
    fc.property(fc.array(tokenArbitrary, { size: 'medium' }), (tokens) => {
      expect(renderNote(tokens.join(''), () => undefined)).not.toMatch(/<(img|script)|<a href="javascript/);
    }),
  );
});

test('the command line creates a case from a query, prints only its id, and adds notes', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 2), createBrowsingFlows('10.0.0.2'));
  const runCaseCommand = (...args: string[]) => runNightjar(['case', ...args, '--workspace', workspace.directory]);
  expect(runCaseCommand('create', '--title', 'VPN', '--query', 'verdict:vpn')).toMatchObject({
    status: 0,
    stdout: '1\n',
  });
  expect(runCaseCommand('note', '1', '- one\n- two').status).toBe(0);
  expect(runCaseCommand('note', '9', 'x')).toMatchObject({ status: 1, stderr: 'nightjar: There is no case 9\n' });
  expect(runCaseCommand('create', '--title', ' ').status).toBe(2);
  expect(parseJsonLines(runCaseCommand('list', '--format', 'json').stdout)).toMatchObject([
    { id: 1, title: 'VPN', flows: 2 },
  ]);
  expect((await readCase(workspace, 1)).notes).toMatchObject([{ text: '- one\n- two' }]);
}, 60_000);
