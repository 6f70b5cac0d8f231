import { onTestFinished, vi } from 'vitest';
import { type AlertFilter, findAlerts, readAlerts } from '../../../../main/features/alerts/queue.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { HOUR } from '../../../../main/shared/format/format.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { type Endpoint, START_US, type TimedPacket } from '../../../support/traffic/packets.ts';
import { createWireGuardFlow, saveCapture } from '../../../support/traffic/tunnels.ts';

export const GATEWAY: Endpoint = ['203.0.113.9', 51820];

/** WireGuard flows from one host, spread evenly over an hour. Each hour has its own ports, so none continues. */
export function createWireGuardFlows(host: string, flowCount: number, { to = GATEWAY, start = START_US } = {}) {
  const firstPort = 20_000 + (Math.abs(Math.round((start - START_US) / HOUR)) % 20) * 2000;
  return Array.from({ length: flowCount }, (_, index) =>
    createWireGuardFlow([host, firstPort + index], to, start + (index * HOUR) / flowCount),
  );
}

export async function importFlows(workspace: Workspace, ...flows: TimedPacket[][][]) {
  const [outcome] = await importFiles(workspace, [saveCapture(scratchDirectory(), 'traffic.pcap', flows.flat())]);
  if (outcome.state !== 'imported') throw new Error(JSON.stringify(outcome));
  return outcome.sourceId;
}

export function queryAlerts({ db }: Workspace, filter: AlertFilter = { status: 'open' }) {
  return readAlerts(db, findAlerts(db, filter).ids);
}

/** Advances `Date.now()` without affecting timers. */
export function advanceClock(microseconds: number) {
  const nowSpy = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + microseconds / 1000);
  onTestFinished(() => nowSpy.mockRestore());
}
