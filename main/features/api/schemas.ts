import { z } from 'zod';
import { LABEL_TASKS } from '../../shared/api/labels.ts';
import { parseNetwork } from '../../shared/flows/addresses.ts';
import { isTimeZone } from '../../shared/format/time.ts';
import { parseQuery } from '../../shared/query/parse.ts';
import { matchAll, matchTimeRange, type Query } from '../../shared/query/tree.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { procedure } from './trpc.ts';

export const idSchema = z.object({ id: z.int() });
export const idsSchema = z.array(z.int()).min(1);
export const pathSchema = z.string().min(1);
export const fileSchema = z.object({ path: pathSchema });

export const timeZoneSchema = z
  .string()
  .refine(isTimeZone, { error: ({ input }) => `“${String(input)}” is no time zone, such as Europe/Paris` });

/** An address or a network, in canonical form. */
export const networkSchema = z.string().transform((text, context) => {
  const cidr = parseNetwork(text)?.cidr;
  if (!cidr) context.addIssue(`“${text}” is neither an address nor a network such as 10.0.0.0/8`);
  return cidr?.replace(/(?<=^[\d.]+)\/32$|\/128$/, '') ?? z.NEVER;
});

/** Options that resolve ambiguous dates and numbers. */
export const parsingOptionsSchema = z
  .object({
    timeZone: timeZoneSchema,
    dateOrder: z.enum(['day-first', 'month-first']),
    decimal: z.enum(['point', 'comma']),
    year: z.int().min(1970).max(2099),
  })
  .partial();

/** A query's text, and a range of start times in microseconds. */
export const searchSchema = z.object({
  query: z.string().default(''),
  from: z.number().nullish(),
  to: z.number().nullish(),
});

export function parseSearch({ db }: Workspace, search: z.infer<typeof searchSchema>): Query {
  return matchAll(parseQuery(search.query, { timeZone: readSettings(db).timeZone }), matchTimeRange(search));
}

/** A procedure that takes a search, and receives it parsed as `ctx.where`. */
export const searchProcedure = procedure
  .input(searchSchema)
  .use(({ ctx, input, next }) => next({ ctx: { where: parseSearch(ctx.workspace, input) } }));

export const taskSchema = z.object({ task: z.enum(LABEL_TASKS) });
