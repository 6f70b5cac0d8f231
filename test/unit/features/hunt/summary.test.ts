import { expect, test } from 'vitest';
import { readHostActivity } from '../../../../main/features/hosts/activity.ts';
import { queryTopValues, summarizeSearch } from '../../../../main/features/hunt/summary.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { storeFlows } from '../../../support/store/stored-flows.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

const FLOW_COUNT = 260_000;
const HOST = '10.0.0.1';

/** All flows are the host's. One in 1,000 is Tor, and one in 4 has port 53. */
async function createLargeWorkspace() {
  const workspace = openTempWorkspace();
  const flows = Array.from({ length: FLOW_COUNT }, (_, row) => ({
    start: (1.7e9 + row) * 1e6,
    bytes: 10,
    src_ip: row % 2 ? HOST : '192.0.2.9',
    dst_ip: row % 2 ? '192.0.2.9' : HOST,
    dst_port: row % 4 ? 443 : 53,
    verdict: row % 1000 ? 'benign' : 'tor',
  }));
  await storeFlows(workspace, flows);
  return workspace;
}

test('a selective search includes its top values, and a broad one leaves them for a second query', async () => {
  const workspace = await createLargeWorkspace();
  expect(await summarizeSearch(workspace, parseQuery('verdict:tor'), {}, ['dst_port'])).toMatchObject({
    totals: { flows: 260, bytes: 2600 },
    topValues: { dst_port: [{ key: [53], flows: 260 }] },
  });
  const broad = await summarizeSearch(workspace, parseQuery('*'), {}, ['dst_port']);
  expect(broad.topValues).toEqual({});
  expect(broad.timeline?.buckets.reduce((sum, { flows }) => sum + flows, 0)).toBe(FLOW_COUNT);
  expect(await queryTopValues(workspace.flows, parseQuery('*'), 'dst_port')).toMatchObject([
    { key: [443], flows: 195_000 },
    { key: [53], flows: 65_000 },
  ]);
});

test('a host with more flows than a subset holds has exact totals, and its flagged peers first', async () => {
  const activity = await readHostActivity(await createLargeWorkspace(), HOST, { to: (1.7e9 + 2000) * 1e6 }, [
    'verdict',
  ]);
  expect(activity).toMatchObject({
    totals: { flows: 2000 },
    allTimeTotals: { flows: FLOW_COUNT },
    topValues: { verdict: [{ flows: 1998 }, { flows: 2 }] },
    peers: [{ key: ['192.0.2.9', HOST, 'tor'], flows: 2 }, { flows: 1000 }, { flows: 998 }],
  });
});
