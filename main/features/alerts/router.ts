import { z } from 'zod';
import { ALERT_ORDERS, ALERT_STATUSES, RESOLUTIONS } from '../../shared/api/triage.ts';
import { SEVERITIES, VERDICTS } from '../../shared/flows/verdicts.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { idSchema, idsSchema, router } from '../api/index.ts';
import { alertProcedure } from './alert-procedure.ts';
import { closeAlerts, reopenAlerts, snoozeAlerts } from './decisions.ts';
import { readAlertDetail } from './detail.ts';
import { findAlerts, listHighSeverityAlertIds, readAlerts } from './queue.ts';

const filterSchema = z
  .object({
    status: z.enum(ALERT_STATUSES),
    verdicts: z.array(z.enum(VERDICTS)),
    severities: z.array(z.enum(SEVERITIES)),
    host: z.string(),
    address: z.string(),
    text: z.string().max(500),
    from: z.number(),
    to: z.number(),
    order: z.enum(ALERT_ORDERS),
  })
  .partial();

/** `onClosed` lets a feature that depends on alerts, such as labels, react to decisions. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- tRPC infers the client's types from the router.
export const createAlertsRouter = (onClosed: (workspace: Workspace) => void) =>
  router({
    /** The ids of all that match, and the first `limit` of them in full. */
    list: alertProcedure
      .input(filterSchema.extend({ limit: z.int().min(0) }))
      .query(({ ctx: { workspace }, input }) => {
        const found = findAlerts(workspace.db, input);
        return { ...found, alerts: readAlerts(workspace.db, found.ids.slice(0, input.limit)) };
      }),
    counts: alertProcedure.query(({ ctx }) => findAlerts(ctx.workspace.db).counts),
    /** Whatever their status. */
    highSeverityIds: alertProcedure.query(({ ctx }) => listHighSeverityAlertIds(ctx.workspace.db)),
    openAmong: alertProcedure
      .input(z.object({ ids: idsSchema }))
      .query(({ ctx, input }) => readAlerts(ctx.workspace.db, input.ids).filter(({ status }) => status === 'open')),
    detail: alertProcedure.input(idSchema).query(({ ctx, input }) => readAlertDetail(ctx.workspace, input.id)),
    close: alertProcedure
      .input(z.object({ ids: idsSchema, resolution: z.enum(RESOLUTIONS) }))
      .mutation(({ ctx, input }) => {
        const closed = closeAlerts(ctx.workspace.db, input.ids, input.resolution);
        onClosed(ctx.workspace);
        return closed;
      }),
    snooze: alertProcedure
      .input(z.object({ ids: idsSchema, until: z.int() }))
      .mutation(({ ctx, input }) => snoozeAlerts(ctx.workspace.db, input.ids, input.until)),
    reopen: alertProcedure
      .input(z.object({ ids: idsSchema }))
      .mutation(({ ctx, input }) => reopenAlerts(ctx.workspace.db, input.ids)),
  });
