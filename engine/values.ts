/** What variables, arguments and results are made of. Values are shared, so nothing may mutate them. */
export type Value = null | boolean | number | string | readonly Value[] | ValueMap;

export interface ValueMap {
  readonly [key: string]: Value | undefined;
}

export const isList = (value: unknown): value is readonly Value[] => Array.isArray(value);

export const isMap = (value: unknown): value is ValueMap =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A key of the map itself, never one that JavaScript objects inherit. */
export const own = (map: ValueMap, key: string): Value | undefined =>
  Object.hasOwn(map, key) ? map[key] : undefined;

export const entriesOf = (map: ValueMap): [string, Value][] =>
  Object.entries(map).filter((entry): entry is [string, Value] => entry[1] !== undefined);

/** The same value, with every map's keys in order. */
export function withSortedKeys(value: Value): Value {
  if (isList(value)) return value.map(withSortedKeys);
  if (!isMap(value)) return value;
  const entries = entriesOf(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, field]) => [key, withSortedKeys(field)]));
}

/** How a value reads inside text: null is empty, and lists and maps are JSON. */
export const toText = (value: Value): string =>
  value === null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);

/** The kind of a value, for messages: "a list", "a string". */
export function kindOf(value: Value): string {
  if (value === null) return "null";
  if (typeof value === "object") return isList(value) ? "a list" : "a map";
  return `a ${typeof value}`;
}

const TRUE_WORDS = new Set(["true", "yes", "on", "y", "t", "1"]);
const FALSE_WORDS = new Set(["false", "no", "off", "n", "f", "0"]);

/** Ansible's spellings of true and false; undefined for anything else. */
export function parseBoolean(value: Value): boolean | undefined {
  const word = toText(value).trim().toLowerCase();
  return TRUE_WORDS.has(word) ? true : FALSE_WORDS.has(word) ? false : undefined;
}

/** The value of `{{ omit }}`: an argument or key that holds it is left out. */
export const OMIT = `__omit_${Math.random().toString(36).slice(2)}__`;
