import net from 'node:net';
import type { Query } from '../../../main/shared/query/tree.ts';
import type { PlainFlow } from './stored-flows.ts';

function isInSubnet(address: string, cidr: string) {
  const [base, bits] = cidr.split('/');
  const family = net.isIPv6(base) ? 'ipv6' : 'ipv4';
  const list = new net.BlockList();
  list.addSubnet(base, Number(bits), family);
  return net.isIP(address) === net.isIP(base) && list.check(address, family);
}

function matchesWildcard(text: string, pattern: string) {
  const source = pattern.replace(
    /\\?./g,
    (part) => ({ '*': '.*', '?': '.' })[part] ?? `\\u{${part.codePointAt(part.length - 1)?.toString(16)}}`,
  );
  return new RegExp(`^${source}$`, 'isu').test(text);
}

/** Reference implementation of query evaluation, independent of the product's code. */
export function matchesQuery(query: Query, flow: PlainFlow): boolean {
  if (query.kind === 'not') return !matchesQuery(query.of, flow);
  if (!('field' in query)) return query.of[query.kind === 'and' ? 'every' : 'some']((part) => matchesQuery(part, flow));
  const value = flow[query.field];
  if (value == null) return false;
  if (query.kind === 'is')
    return query.values.some((candidate) => String(candidate).toLowerCase() === String(value).toLowerCase());
  if (query.kind === 'within') return isInSubnet(String(value), query.cidr);
  if (query.kind === 'like') return matchesWildcard(String(value), query.pattern);
  if (query.kind === 'exists') return true;
  const a = Number(value);
  const b = query.value;
  return { '<': a < b, '<=': a <= b, '>': a > b, '>=': a >= b }[query.comparison];
}
