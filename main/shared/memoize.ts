import { LRUCache } from 'lru-cache';

/** With `maxEntries`, the least recently used result is evicted first. */
export function memoize<Key extends NonNullable<unknown>, Value>(
  compute: (key: Key) => Value,
  maxEntries?: number,
): (key: Key) => Value {
  const cache = maxEntries === undefined ? new Map<Key, Value>() : new LRUCache<Key, Value & {}>({ max: maxEntries });
  return (key) => {
    let value = cache.get(key);
    if (value === undefined) cache.set(key, (value = compute(key) as Value & {}));
    return value;
  };
}
