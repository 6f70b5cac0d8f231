import { BlockList } from 'node:net';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  canonicalizeAddress,
  createNetworkMatcher,
  isMulticast,
  isPrivate,
  parseNetwork,
} from '../../../main/shared/flows/addresses.ts';

test.each([
  [' 010.001.000.020 ', '10.1.0.20'],
  ['2001:0DB8:0:0:0:0:0:1', '2001:db8::1'],
  ['[fe80::1%eth0]', 'fe80::1'],
  ['::ffff:192.0.2.1', '192.0.2.1'],
  ['443', null],
  ['10.1', null],
  ['256.1.1.1', null],
  ['00:11:22:33:44:55', null],
])('the canonical form of %s is %s', (text, canonical) => {
  expect(canonicalizeAddress(text)).toBe(canonical);
});

test("network matching agrees with Node's BlockList", async () => {
  await fc.assert(
    fc.property(fc.ipV4(), fc.integer({ min: 0, max: 32 }), fc.ipV4(), (base, prefixLength, address) => {
      const blockList = new BlockList();
      blockList.addSubnet(base, prefixLength);
      expect(createNetworkMatcher([`${base}/${prefixLength}`])(address)).toBe(blockList.check(address));
    }),
  );
});

test('a network is canonicalised to its first address, and an invalid one is rejected', () => {
  expect(parseNetwork('2001:DB8::1/32')?.cidr).toBe('2001:db8::/32');
  expect(parseNetwork('10.0.0.0/33')).toBeNull();
  expect(() => createNetworkMatcher(['intranet'])).toThrow('"intranet" is neither');
});

test('distinguishes private and multicast addresses from public ones', () => {
  expect(['172.31.0.1', 'fd00::1', '172.32.0.1', '2606:4700::1'].map(isPrivate)).toEqual([true, true, false, false]);
  expect(['239.1.1.1', 'ff02::1', '8.8.8.8'].map(isMulticast)).toEqual([true, true, false]);
});
