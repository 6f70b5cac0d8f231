import { z } from 'zod';
import { CASE_STATUSES, OBSERVABLE_TYPES, TLPS } from '../../shared/api/cases.ts';
import { TECHNIQUE_ID } from '../../shared/flows/attack.ts';
import { SEVERITIES } from '../../shared/flows/verdicts.ts';
import { formatCount } from '../../shared/format/format.ts';

const MAX_TEXT_LENGTH = 1_000_000;

function createTextSchema(noun: string, maxLength: number): z.ZodString {
  const tooLongMessage = `${noun} can have at most ${formatCount(maxLength)} characters`;
  return z.string().max(maxLength, tooLongMessage).regex(/\S/, `${noun} cannot be empty`);
}

export const titleSchema = createTextSchema('A title', 500).trim();
export const nameSchema = createTextSchema('A name', 200).trim();
export const noteSchema = createTextSchema('A note', MAX_TEXT_LENGTH);
export const markdownSchema = z.string().max(MAX_TEXT_LENGTH);

/** Validates a case's fields, from the window, the command line or an archive. */
export const fieldsSchema = z.object({
  title: titleSchema,
  summary: markdownSchema,
  status: z.enum(CASE_STATUSES),
  severity: z.enum(SEVERITIES),
  assignee: nameSchema.nullable(),
  tlp: z.enum(TLPS),
  tags: z.array(createTextSchema('A tag', 200).trim()).max(1000),
  techniques: z
    .array(z.string().trim().toUpperCase().regex(TECHNIQUE_ID, 'An ATT&CK id looks like T1090 or T1090.003'))
    .max(1000),
});

export const newCaseSchema = fieldsSchema
  .omit({ status: true })
  .partial()
  .extend({ title: titleSchema, template: z.string().optional() });

export const observableSchema = z.object({
  type: z.enum(OBSERVABLE_TYPES),
  value: createTextSchema('An observable', 8000),
  indicator: z.boolean().optional(),
  note: markdownSchema.nullable().optional(),
});
