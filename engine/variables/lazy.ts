import { entriesOf, isList, OMIT, type Value, type ValueMap } from "../values.ts";

const lazyMaps = new WeakSet<object>();
const settled = new WeakSet<object>();

interface Index<Entry> {
  get(key: string): Entry | undefined;
  keys(): Iterable<string>;
}

/** A map whose values are computed when first read, so that one bad or costly key does not spoil the others. */
export function lazyMap<Entry>(index: Index<Entry>, compute: (entry: Entry) => Value): ValueMap {
  const computed = new Map<string, Value>();
  const has = (key: string | symbol): key is string =>
    typeof key === "string" && (computed.has(key) || index.get(key) !== undefined);
  const read = (key: string | symbol): Value | undefined => {
    if (!has(key)) return undefined;
    if (!computed.has(key)) computed.set(key, compute(index.get(key) as Entry));
    return computed.get(key);
  };
  const map = new Proxy<ValueMap>(
    {},
    {
      get: (_, key) => read(key),
      has: (_, key) => has(key),
      ownKeys: () => [...new Set(index.keys())],
      getOwnPropertyDescriptor: (_, key) =>
        has(key) ? { enumerable: true, configurable: true, get: () => read(key) } : undefined,
    },
  );
  lazyMaps.add(map);
  return map;
}

/** Computes every lazy part of a value and drops what is `omit`. Parts that need neither are not copied. */
export function settle(value: Value): Value {
  if (typeof value !== "object" || value === null || settled.has(value)) return value;
  let differs = lazyMaps.has(value);
  const visit = (part: Value): Value => {
    const result = settle(part);
    differs ||= result !== part || result === OMIT;
    return result;
  };
  const copy = isList(value)
    ? value.map(visit).filter((item) => item !== OMIT)
    : Object.fromEntries(
        entriesOf(value)
          .map(([key, field]) => [key, visit(field)] as const)
          .filter(([, field]) => field !== OMIT),
      );
  const result = differs ? copy : value;
  settled.add(result);
  return result;
}
