import { z } from 'zod';
import { RELAY_LIST_URL } from '../../detection/relays/fetch.ts';
import { fileSchema, idSchema, procedure, router } from '../api/index.ts';
import { addRelayListAndRescore, downloadRelayList } from './add-relay-list.ts';
import { listRelayLists, removeRelayList } from './relay-lists.ts';
import { scheduleRescore } from './schedule-rescore.ts';

export const relaysRouter = router({
  list: procedure.query(({ ctx }) => listRelayLists(ctx.workspace.db)),
  add: procedure.input(fileSchema).mutation(({ ctx, input }) => addRelayListAndRescore(ctx, input.path)),
  /** Downloads the current list, from the Tor Project unless a mirror is named. */
  fetch: procedure
    .input(z.object({ url: z.url({ protocol: /^https?$/ }).default(RELAY_LIST_URL) }).prefault({}))
    .mutation(({ ctx, input }) => downloadRelayList(ctx, input.url)),
  remove: procedure.input(idSchema).mutation(({ ctx, input }) => {
    const removed = removeRelayList(ctx.workspace.db, input.id);
    scheduleRescore(ctx);
    return removed;
  }),
});
