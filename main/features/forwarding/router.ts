import { z } from 'zod';
import { procedure, router } from '../api/index.ts';
import { createTestEvent } from './events.ts';
import { formatReceiverName } from './receiver.ts';
import { receiverSchema } from './schema.ts';
import { sendEventsAndGetRefusal } from './send.ts';
import {
  pauseForwarding,
  readForwardingState,
  resetRetries,
  resolveReceiver,
  setReceiver,
  stopForwarding,
} from './settings.ts';

export const forwardingRouter = router({
  state: procedure.query(({ ctx }) => readForwardingState(ctx.workspace.db)),
  set: procedure.input(receiverSchema).mutation(({ ctx, input }) => setReceiver(ctx.workspace.db, input)),
  /** Sends one message that tells of no traffic, to a receiver that need not be saved yet. */
  test: procedure.input(receiverSchema).mutation(async ({ ctx, input }) => {
    const receiver = await resolveReceiver(ctx.workspace.db, input);
    const refusal = await sendEventsAndGetRefusal(receiver, [createTestEvent()]);
    if (refusal) throw new Error(`${formatReceiverName(receiver)} refused the test message: ${refusal}`);
    return { name: formatReceiverName(receiver) };
  }),
  pause: procedure
    .input(z.object({ paused: z.boolean() }))
    .mutation(({ ctx, input }) => pauseForwarding(ctx.workspace.db, input.paused)),
  retry: procedure.mutation(({ ctx }) => resetRetries(ctx.workspace.db)),
  stop: procedure.mutation(({ ctx }) => stopForwarding(ctx.workspace.db)),
});
