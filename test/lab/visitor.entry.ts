// Runs one client's workload: `visitor.entry.ts WORKLOAD KEY SECONDS SOCKS-PORT`. Prints its start time and the bytes
// received.
import { setTimeout as sleep } from 'node:timers/promises';
import { drawSiteName } from './addresses.ts';
import { createRng } from './rng.ts';
import { waitUntil } from './sandbox.ts';
import { Visitor } from './workloads/visitor.ts';
import { openSite } from './workloads/web.ts';
import { type Workload, WORKLOADS } from './workloads/workloads.ts';

const [workload, key, seconds, socksPort] = process.argv.slice(2);
const visitor = new Visitor(createRng(key), Number(socksPort));

async function canReachSite() {
  try {
    const site = await openSite(visitor, drawSiteName(visitor.rng));
    await site.get(1500);
    site.close();
    return true;
  } catch (error) {
    console.error(String(error));
    return false;
  }
}

await waitUntil('the first response', canReachSite, 100);
const startedAtMs = Date.now();
const initialBytes = visitor.receivedBytes;
setTimeout(
  () => {
    console.log(JSON.stringify({ from: startedAtMs, received: visitor.receivedBytes - initialBytes }));
    process.exit();
  },
  Number(seconds) * 1000,
);
for (let round = 0; round < 1000; round++) {
  await WORKLOADS[workload as Workload](visitor).catch((error) => console.error(String(error)));
  await sleep(200);
}
