import { isDeepStrictEqual } from "node:util";
import { entriesOf, isMap, own, type Value, type ValueMap } from "../../engine/values.ts";

/** A JSON merge patch: maps merge, null removes a key, and anything else replaces. */
export function override(base: ValueMap, overrides: object): ValueMap {
  const merged = new Map(entriesOf(base));
  for (const [key, value] of entriesOf(overrides as ValueMap)) {
    const current = merged.get(key);
    if (value === null) merged.delete(key);
    else merged.set(key, isMap(value) ? override(isMap(current) ? current : {}, value) : value);
  }
  return Object.fromEntries(merged);
}

/** Whether `actual` already has all that `wanted` asks for. */
export const satisfies = (actual: ValueMap, wanted: object): boolean =>
  isDeepStrictEqual(override(actual, wanted), override(actual, {}));

export const valueAt = (root: unknown, ...path: string[]): Value | undefined =>
  path.reduce<Value | undefined>((value, key) => (isMap(value) ? own(value, key) : undefined), root as Value);

export function textAt(root: unknown, ...path: string[]): string | undefined {
  const value = valueAt(root, ...path);
  return typeof value === "string" && value !== "" ? value : undefined;
}
