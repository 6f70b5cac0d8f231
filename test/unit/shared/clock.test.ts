import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTimeFormatter } from '../../../main/shared/format/time.ts';

test('formats and parses times in the display zone, on both sides of a daylight-saving change', () => {
  const formatter = createTimeFormatter('America/New_York');
  expect(formatter.format(Date.UTC(2024, 2, 10, 6, 30) * 1000)).toBe('2024-03-10 01:30:00');
  expect(formatter.parse('2024-03-10T03:30')).toBe(Date.UTC(2024, 2, 10, 7, 30) * 1000);
  expect(formatter.parse('soon')).toBeNaN();
});

test('a formatted time parses back to the same wall-clock time', async () => {
  const formatters = fc
    .constantFrom('UTC', 'Europe/Berlin', 'Asia/Kathmandu', 'Australia/Lord_Howe')
    .map(createTimeFormatter);
  await fc.assert(
    fc.property(formatters, fc.integer({ min: 0, max: 2e9 }), (formatter, seconds) => {
      const formatted = formatter.format(seconds * 1e6);
      expect(formatter.format(formatter.parse(formatted))).toBe(formatted);
    }),
  );
});
