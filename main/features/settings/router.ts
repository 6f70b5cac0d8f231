import { z } from 'zod';
import { runAuditedAction } from '../../storage/actions.ts';
import { readSettings, writeSettings } from '../../storage/settings.ts';
import { networkSchema, procedure, router, timeZoneSchema } from '../api/index.ts';
import { scheduleRescore } from '../scoring/index.ts';

const networks = z
  .array(networkSchema)
  .max(10_000)
  .transform((list) => [...new Set(list)]);

const settingsSchema = z
  .object({
    analyst: z.string().trim().min(1, 'Give a name').max(200),
    timeZone: timeZoneSchema,
    localNetworks: networks,
    gateways: networks,
    notify: z.boolean(),
  })
  .partial();

const TITLES: Record<keyof z.infer<typeof settingsSchema>, string> = {
  analyst: 'the analyst’s name',
  timeZone: 'the time zone',
  localNetworks: 'the local networks',
  gateways: 'the gateways',
  notify: 'notifications',
};

export const settingsRouter = router({
  get: procedure.query(({ ctx }) => readSettings(ctx.workspace.db)),
  set: procedure.input(settingsSchema).mutation(({ ctx, input }) => {
    const { db } = ctx.workspace;
    const titles = Object.keys(input).map((name) => TITLES[name as keyof typeof TITLES]);
    const action = { kind: 'settings.set', summary: `Changed ${titles.join(' and ')}`, details: input };
    const result = runAuditedAction(db, action, () => writeSettings(db, input));
    if (input.localNetworks || input.gateways) scheduleRescore(ctx);
    return result;
  }),
});
