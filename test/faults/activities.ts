import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Random } from '../../main/ml/random.ts';
import type { Database } from '../../main/storage/database.ts';
import type { AppDriver } from '../support/app-driver.ts';
import { createOfficeFlowSpecs, saveFlows } from '../support/traffic/office-flows.ts';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';

export interface RoundContext {
  app: AppDriver;
  directory: string;
  round: number;
  random: Random;
  /** The actions that the app has acknowledged, each with a check that its effect is still stored. */
  acknowledged: { actionId: number; summary: string; isStored(db: Database): boolean }[];
  /** Returns false from the time of the kill. */
  isRunning(): boolean;
}

const LABEL_EXISTS_SQL =
  'SELECT 1 FROM labels JOIN labelled_flows copy ON copy.id = copy_id WHERE flow_id = ? AND class = ?';

async function performAndRecordAction(
  context: RoundContext,
  procedure: string,
  input: object,
  sql: string,
  ...values: unknown[]
) {
  const { actionId, summary } = await context.app.mutate(procedure, input);
  context.acknowledged.push({ actionId, summary, isStored: (db) => db.prepare(sql).get(...values) !== undefined });
}

/** Adds flows to label, 150 alerts to close, and a case for notes. */
export async function populateWorkspace(app: AppDriver, directory: string) {
  const tunnels = Array.from({ length: 150 }, (_, host) =>
    createWireGuardFlow([`10.1.0.${host + 1}`, 4000], ['203.0.113.9', 51_820]),
  );
  await app.mutate('sources.import', {
    paths: [saveFlows(directory, createOfficeFlowSpecs(400)), saveCapture(directory, 'tunnels.pcap', tunnels)],
  });
  await app.mutate('cases.create', { title: 'Tunnels' });
  await app.waitUntilIdle();
}

/** Adds notes and closes alerts continuously until the kill. */
export async function performActionsUntilKilled(context: RoundContext) {
  const { app, round } = context;
  const { alerts } = await app.query('alerts.list', { status: 'open', text: '10.1.0.', limit: 4 });
  for (let count = 0; context.isRunning(); count++) {
    const text = `Note ${count} of round ${round}`;
    await performAndRecordAction(
      context,
      'cases.addNote',
      { id: 1, text },
      'SELECT 1 FROM case_notes WHERE text = ?',
      text,
    );
    const id = count % 5 === 0 && alerts[count / 5]?.id;
    const alertClosedSql = "SELECT 1 FROM alerts WHERE id = ? AND resolution = 'authorised'";
    if (id)
      await performAndRecordAction(
        context,
        'alerts.close',
        { ids: [id], resolution: 'authorised' },
        alertClosedSql,
        id,
      );
    await setTimeout(120);
  }
}

/** Each function does its setup, and returns the operation during which a process is killed. */
export const ACTIVITIES: Record<string, (context: RoundContext) => Promise<() => Promise<unknown>>> = {
  async import({ app, directory, round }) {
    for (const { id, name } of await app.query('sources.list'))
      if (name.startsWith('round')) await app.mutate('sources.remove', { id });
    const tunnels = Array.from({ length: 1500 }, (_, index) =>
      createWireGuardFlow([`10.2.${round % 250}.${index % 20}`, 1024 + index], ['203.0.113.9', 51_820]),
    );
    // More rows than one segment holds.
    const rows = Array.from(
      { length: 135_000 },
      (_, index) => `2026-03-10T09:00:00Z,10.3.${round % 250}.1,${index % 60_000},192.0.2.1,443,6,1,${index},payload\n`,
    );
    const table = path.join(directory, 'round.csv');
    fs.writeFileSync(table, `start,src_ip,src_port,dst_ip,dst_port,proto,packets,bytes,byte_basis\n${rows.join('')}`);
    const paths = [saveCapture(directory, 'round.pcap', tunnels), table];
    return () => app.mutate('sources.import', { paths });
  },
  async training({ app, directory, round }) {
    const rows = createOfficeFlowSpecs(300, 0.35, round + 1).map(
      ({ packets, sent, received }) => `${packets},${sent},${received},${sent > received ? 'Tor' : 'Benign'}\n`,
    );
    const file = path.join(directory, 'training.csv');
    fs.writeFileSync(file, `packets,src_bytes,dst_bytes,label\n${rows.join('')}`);
    return () =>
      app.mutate('training.train', { name: `Round ${round}`, kind: 'tree', data: { files: [file] }, target: 'label' });
  },
  labelling: async (context) => async () => {
    for (let batchIndex = 0; batchIndex < 3; batchIndex++) {
      for (const { flowId, audit } of (
        await context.app.mutate('labelling.queue', { task: 'traffic', flaggedOnly: false })
      ).slice(0, 3)) {
        const reply = { task: 'traffic', answer: 'label', class: flowId % 3 ? 'Benign' : 'Tor', how: 'queue' };
        await performAndRecordAction(
          context,
          'labels.answer',
          { ...reply, flows: [{ flowId, audit }] },
          LABEL_EXISTS_SQL,
          flowId,
          reply.class,
        );
      }
    }
  },
  rescoring:
    async ({ app, round }) =>
    () =>
      app.mutate('settings.set', { gateways: [`172.16.${round >> 8}.${round & 255}`] }),
};
