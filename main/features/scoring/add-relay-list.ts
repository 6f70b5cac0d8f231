import fs from 'node:fs';
import path from 'node:path';
import { fetchRelayList } from '../../detection/relays/fetch.ts';
import type { ActionResult } from '../../storage/actions.ts';
import { ensureSubdirectory } from '../../storage/workspace.ts';
import type { Context } from '../api/index.ts';
import { addRelayList } from './relay-lists.ts';
import { scheduleRescore } from './schedule-rescore.ts';

export async function addRelayListAndRescore(
  context: Context,
  file: string,
  name?: string,
): Promise<ActionResult<number>> {
  const added = await addRelayList(context.workspace, file, name);
  if (!added) throw new Error('The workspace already has that relay list');
  scheduleRescore(context);
  return added;
}

export async function downloadRelayList(ctx: Context, url: string): Promise<ActionResult<number>> {
  const { text } = await fetchRelayList(url);
  const file = path.join(ensureSubdirectory(ctx.workspace, 'relays'), `${process.hrtime.bigint()}.part`);
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => fs.promises.rm(file, { force: true }));
  await fs.promises.writeFile(file, text, { mode: 0o600 });
  return await addRelayListAndRescore(ctx, file, new URL(url).host);
}
