import { expect, test } from 'vitest';
import { z } from 'zod';
import { decodeJson, defineRecord, encodeJson } from '../../../main/shared/stored-schema.ts';

const itemSchema = defineRecord<{ rowCount: number; note?: string }>({
  rowCount: ['rows', z.number()],
  note: ['note', z.string().optional()],
});
const listSchema = defineRecord({ items: ['entries', z.array(itemSchema)], first: ['head', itemSchema.nullable()] });

test('nested records are written under their stored keys, in order, and read back', () => {
  const list = { first: null, items: [{ note: 'a', rowCount: 2 }, { rowCount: 3 }] };
  const json = encodeJson(listSchema, { ...list, unknown: true });
  expect(json).toBe('{"entries":[{"rows":2,"note":"a"},{"rows":3}],"head":null}');
  expect(decodeJson(listSchema, json)).toStrictEqual(list);
});

test('a stored value of the wrong type is refused, with its path', () => {
  expect(() => decodeJson(listSchema, '{"entries":[{"rows":"2"}],"head":null}')).toThrow(/entries.*rows/s);
});
