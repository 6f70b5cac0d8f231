import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectClearestReasons } from '../../../main/shared/flows/clearest-reasons.ts';

const createFlow = (kind, confidence, bytes, text) => ({
  bytes,
  reasons: [{ kind, basis: 'observation', confidence, text }],
});

test('the clearest instance is the strongest, then the largest, in any input order', async () => {
  const flows = [
    createFlow('cells', 0.9, 100, 'smaller'),
    createFlow('cells', 0.9, 200, 'larger'),
    createFlow('cells', 0.6, 900, 'weaker'),
    createFlow('name', 0.5, null, 'a'),
    createFlow('name', 0.5, null, 'b'),
  ];
  await fc.assert(
    fc.property(fc.shuffledSubarray(flows, { minLength: flows.length }), (shuffled) => {
      expect(selectClearestReasons(shuffled).map(({ text }) => text)).toEqual(['larger', 'a']);
    }),
  );
});
