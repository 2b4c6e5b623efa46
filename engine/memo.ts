/** The cached value for `key`, computed the first time. */
export function memo<Key, Result>(cache: Map<Key, Result>, key: Key, compute: () => Result): Result {
  let result = cache.get(key);
  if (result === undefined) cache.set(key, (result = compute()));
  return result;
}
