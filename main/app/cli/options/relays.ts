import { Option } from 'commander';
import { addRelayList } from '../../../features/scoring/relay-lists.ts';
import type { Workspace } from '../../../storage/workspace.ts';
import { collectValues } from './values.ts';

export function createRelaysOption(): Option {
  return new Option('--relays <file>', 'add a Tor relay list to the workspace first; may be repeated').argParser(
    collectValues,
  );
}

export async function addRelayLists(workspace: Workspace, files: string[] = [], signal: AbortSignal): Promise<void> {
  for (const file of files) await addRelayList(workspace, file);
  if (files.length > 0)
    await (await import('../../../features/scoring/rescore.ts')).rescoreSources(workspace, undefined, { signal });
}
