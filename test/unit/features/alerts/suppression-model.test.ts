import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { closeAlerts, reopenAlerts } from '../../../../main/features/alerts/decisions.ts';
import { listAlertFlowIds } from '../../../../main/features/alerts/queue.ts';
import { buildSanctionQuery } from '../../../../main/features/alerts/suppressions/sanctioned.ts';
import {
  addSuppression,
  previewSuppression,
  removeSuppression,
} from '../../../../main/features/alerts/suppressions/suppressions.ts';
import { HOUR } from '../../../../main/shared/format/format.ts';
import { MATCH_ALL } from '../../../../main/shared/query/tree.ts';
import { undoAction } from '../../../../main/storage/actions.ts';
import { START_US } from '../../../support/traffic/packets.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows, queryAlerts } from './alert-helpers.ts';

const HOSTS = ['10.0.0.5', '10.0.0.6'];
const PEERS = ['203.0.113.1', '203.0.113.2', '203.0.113.3'];
const COMMANDS = [
  'import',
  'suppress',
  'sanction',
  'remove',
  'close',
  'close',
  'reopen',
  'reopen',
  'undo',
  'undo',
  'redo',
  'advanceClock',
];

/** Runs each command on a workspace and on a reference model that holds only flows, rules and closed sets of flows. */
function createHarness(clock) {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  let flows = [];
  let state = { rules: [], closures: [] };
  const undoStack = [];
  let redoStack = [];

  const isClosed = (flow) => state.closures.some((flowIds) => flowIds.includes(flow.id));
  const isHidden = (flow) =>
    state.rules.some(({ field, value, expiresAt }) => flow[field] === value && (expiresAt ?? Infinity) > clock.now);
  const listVisibleFlows = () => flows.filter((flow) => !isClosed(flow) && !isHidden(flow));
  const sortIds = (ids) => ids.toSorted((a, b) => a - b);
  const getIds = (subset) => sortIds(subset.map(({ id }) => id));

  function recordAction({ actionId }, change) {
    undoStack.push({ actionId, state });
    redoStack = [];
    state = { ...state, ...change };
  }

  function revertAction(source, destination) {
    const entry = source.pop();
    if (!entry) return;
    destination.push({ actionId: undoAction(db, entry.actionId).actionId, state });
    state = entry.state;
  }

  async function addRule(query, rule, sanctioned = null) {
    const expectedCount = listVisibleFlows().filter((flow) => flow[rule.field] === rule.value).length;
    expect((await previewSuppression(workspace, query)).flows).toBe(expectedCount);
    const added = await addSuppression(workspace, { query, reason: 'Test', expiresAt: rule.expiresAt, sanctioned });
    recordAction(added, { rules: [...state.rules, { ...rule, id: added.result }] });
  }

  return {
    async import(index) {
      const options = { start: START_US + flows.length * HOUR };
      const peers = PEERS.filter((_, peerIndex) => peerIndex !== index % 3);
      await importFlows(
        workspace,
        ...peers.map((peer) => createWireGuardFlows(HOSTS[index % 2], 1, { ...options, to: [peer, 51820] })),
      );
      flows = (await workspace.flows.rows({ where: MATCH_ALL, fields: ['host', 'peer'], limit: 1000 })).rows;
    },
    async suppress(index) {
      const [field, value] = index < 3 ? ['host', HOSTS[index % 2]] : ['peer', PEERS[index % 3]];
      await addRule(`${field}:${value}`, { field, value, expiresAt: index % 4 ? clock.now + HOUR : null });
    },
    async sanction(index) {
      const endpoints = [{ gateway: PEERS[index % 3], port: 51820, proto: 17 }];
      await addRule(
        buildSanctionQuery(endpoints),
        { field: 'peer', value: PEERS[index % 3], expiresAt: null },
        endpoints,
      );
    },
    remove(index) {
      const rule = state.rules[index % state.rules.length];
      if (rule) recordAction(removeSuppression(db, rule.id), { rules: state.rules.filter((other) => other !== rule) });
    },
    close(index) {
      const alerts = queryAlerts(workspace);
      const alert = alerts[index % alerts.length];
      if (!alert) return;
      const flowIds = getIds(listVisibleFlows().filter(({ host }) => host === alert.host));
      recordAction(closeAlerts(db, [alert.id], 'confirmed'), { closures: [...state.closures, flowIds] });
    },
    reopen(index) {
      const alerts = queryAlerts(workspace, { status: 'closed' }).filter(
        (_, alertIndex) => (index >> alertIndex) % 2 === 0,
      );
      if (alerts.length === 0) return;
      const flowIds = alerts.flatMap((alert) => listAlertFlowIds(db, alert));
      const closures = state.closures.filter(([id]) => !flowIds.includes(id));
      recordAction(
        reopenAlerts(
          db,
          alerts.map(({ id }) => id),
        ),
        { closures },
      );
    },
    undo: () => revertAction(undoStack, redoStack),
    redo: () => revertAction(redoStack, undoStack),
    advanceClock: () => void (clock.now += HOUR),
    verify() {
      const expected = state.closures.map((ids) => `closed ${ids} 0`);
      for (const group of Map.groupBy(
        flows.filter((flow) => !isClosed(flow)),
        ({ host }) => host,
      ).values()) {
        const visibleIds = getIds(group.filter((flow) => !isHidden(flow)));
        const members = visibleIds.length > 0 ? `open ${visibleIds}` : `suppressed ${getIds(group)}`;
        expected.push(`${members} ${group.length - visibleIds.length}`);
      }
      const actual = queryAlerts(workspace, {}).map((alert) => {
        const flowIds = sortIds(listAlertFlowIds(db, alert));
        expect(alert.flows).toBe(flowIds.length);
        return `${alert.status} ${flowIds} ${alert.suppressedFlows}`;
      });
      expect(actual.sort()).toEqual(expected.sort());
    },
  };
}

async function runCommands(commands) {
  const clock = { now: START_US };
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => clock.now / 1000);
  onTestFinished(() => spy.mockRestore());
  const harness = createHarness(clock);
  await harness.import(0);
  for (const [name, index = 0, isVerified = true] of commands) {
    await harness[name](index);
    if (isVerified) harness.verify();
  }
  harness.verify();
}

test.each([
  ['undoing a removal hides flows imported meanwhile', [['sanction', 1], ['remove'], ['import'], ['undo']]],
  ['a reopened alert obeys a later sanction', [['close'], ['sanction', 1], ['reopen']]],
  ['undoing the close of a partly suppressed alert leaves one alert', [['sanction', 1], ['close'], ['undo'], ['redo']]],
  ['a preview excludes hidden flows', [['sanction', 1], ['suppress']]],
  ['undoing a reopen closes no later flow', [['close'], ['import'], ['reopen'], ['import'], ['undo']]],
  ['undoing a bulk reopen restores each alert', [['close'], ['import'], ['close'], ['reopen'], ['undo']]],
])('%s', (_, commands) => runCommands(commands));

test('random command sequences agree with the reference model', { timeout: 120_000 }, async () => {
  // Some steps are not verified, so that several changes are reconciled at once.
  const command = fc.tuple(fc.constantFrom(...COMMANDS), fc.nat(11), fc.boolean());
  await fc.assert(fc.asyncProperty(fc.array(command, { minLength: 40, maxLength: 60 }), runCommands), {
    seed: 7,
    numRuns: 8,
    endOnFailure: true,
  });
});
