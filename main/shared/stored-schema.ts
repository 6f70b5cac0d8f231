import { z } from 'zod';

/** For each property: its key in the stored or printed form, and the schema of its value. */
export type RecordFields<Value> = {
  [Property in keyof Value]-?: readonly [storedKey: string, schema: z.ZodType<Value[Property]>];
};

/**
 * A two-way schema of a structure that is stored or printed. Stored keys are string literals, so renaming a property
 * cannot change the format. `decode` validates the stored form and returns a `Value`; `encode` does the reverse, and
 * writes the keys in the order of `fields`. Both drop unknown keys.
 */
export function defineRecord<Value>(fields: RecordFields<Value>): z.ZodType<Value> {
  const entries = Object.entries<readonly [string, z.ZodType]>(fields);
  const storedShape = Object.fromEntries(entries.map(([, field]) => field));
  const toProperties = entries.map(([property, [storedKey]]) => [storedKey, property] as const);
  const toStoredKeys = entries.map(([property, [storedKey]]) => [property, storedKey] as const);
  return z.codec(z.object(storedShape), z.custom<Value>(), {
    decode: (stored) => renameKeys(stored, toProperties) as Value,
    encode: (value) => renameKeys(value as Record<string, unknown>, toStoredKeys),
  });
}

function renameKeys(
  source: Record<string, unknown>,
  renames: (readonly [from: string, to: string])[],
): Record<string, unknown> {
  const target: Record<string, unknown> = {};
  for (const [from, to] of renames) if (source[from] !== undefined) target[to] = source[from];
  return target;
}

/** The JSON text of `value`, as a SQLite column or a file holds it. */
export function encodeJson<Value>(schema: z.ZodType<Value>, value: NoInfer<Value>): string {
  return JSON.stringify(z.encode(schema, value));
}

export function decodeJson<Value>(schema: z.ZodType<Value>, json: string): Value {
  return z.decode(schema, JSON.parse(json));
}
