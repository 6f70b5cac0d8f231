import { z } from 'zod';
import { TLPS } from '../../shared/api/cases.ts';
import { REPORT_TEMPLATES } from '../../shared/api/reports.ts';

// The report writers escape text, but interpolate ids, colours, enumerations and numbers as they are.

const text = z.string();
const spans = z.array(z.object({ text }));
const signature = z.object({ by: text, at: z.iso.datetime() }).nullable();
const facts = z.array(z.tuple([text, text]));
const column = z.object({ title: text, width: z.number(), align: z.enum(['right', 'center']).optional() });
const series = z.object({ name: text, color: text.regex(/^#[\da-f]{3,8}$/i), values: z.array(z.number()) });
const blocks: z.ZodType = z.lazy(() => z.array(block));

const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('heading'), level: z.int(), spans }),
  z.object({ type: z.literal('paragraph'), spans }),
  z.object({ type: z.literal('list'), start: z.int().optional(), items: z.array(blocks) }),
  z.object({ type: z.literal('table'), columns: z.array(column), rows: z.array(z.array(spans)) }),
  z.object({ type: z.literal('facts'), facts }),
  z.object({ type: z.literal('code'), text }),
  z.object({ type: z.literal('quote'), blocks }),
  z.object({
    type: z.literal('reasons'),
    basis: z.enum(['observation', 'inference']),
    title: text,
    items: z.array(text),
  }),
  z.object({
    type: z.literal('image'),
    caption: text,
    source: text.regex(/^data:image\/(?:png|jpeg);base64,[\w+/=]*$/),
    width: z.number(),
    height: z.number(),
  }),
  z.object({
    type: z.literal('chart'),
    title: text,
    layout: z.enum(['columns', 'bars']),
    axis: text,
    labels: z.array(text),
    series: z.array(series),
  }),
  z.object({ type: z.literal('rule') }),
]);

export const templateSchema = z.enum(REPORT_TEMPLATES);

/** Validates an issued report's JSON from another workspace. */
export const reportSchema = z.object({
  title: text,
  reference: text,
  template: templateSchema,
  tlp: z.enum(TLPS),
  timeZone: text,
  pseudonymised: z.boolean(),
  facts,
  sections: z.array(z.object({ id: text.regex(/^[\w-]+$/), title: text, blocks })),
  madeAt: z.iso.datetime(),
  signedOff: signature,
  issued: signature,
});
