// What truth, equality, order and iteration mean for Values. The rules are Python's.
import { KeelsonError } from "../errors.ts";
import { isList, isMap, kindOf, own, toText, type Value, type ValueMap } from "../values.ts";

/** Whether a map has a key, without resolving a lazy value. */
export function hasKey(map: ValueMap, key: string): boolean {
  const property = Object.getOwnPropertyDescriptor(map, key);
  return property !== undefined && ("get" in property || property.value !== undefined);
}

export const keysOf = (map: ValueMap): string[] =>
  Object.getOwnPropertyNames(map).filter((key) => hasKey(map, key));

/** Text by code point, as Python counts it. Most text has no surrogates and can be indexed as it is. */
export const characters = (text: string): string | string[] =>
  /[\ud800-\udbff]/.test(text) ? Array.from(text) : text;

export function truthy(value: Value): boolean {
  if (typeof value !== "object" || value === null) return Boolean(value);
  return isList(value)
    ? value.length > 0
    : Object.getOwnPropertyNames(value).some((key) => hasKey(value, key));
}

export const isNumeric = (value: Value): value is number | boolean =>
  typeof value === "number" || typeof value === "boolean";

export function equal(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (isNumeric(left)) return isNumeric(right) && Number(left) === Number(right);
  if (isList(left)) {
    return (
      isList(right) &&
      left.length === right.length &&
      left.every((item, index) => equal(item, right[index] ?? null))
    );
  }
  if (!isMap(left) || !isMap(right)) return false;
  const keys = keysOf(left);
  return (
    keys.length === keysOf(right).length &&
    keys.every((key) => hasKey(right, key) && equal(own(left, key) ?? null, own(right, key) ?? null))
  );
}

/** The same text for equal values, so that sets of them take linear time. */
export function fingerprint(value: Value): string {
  if (isList(value)) return `[${value.map(fingerprint).join()}]`;
  if (!isMap(value)) return JSON.stringify(isNumeric(value) ? Number(value) : value);
  return `{${keysOf(value)
    .sort()
    .map((key) => fingerprint([key, own(value, key) ?? null]))
    .join()}}`;
}

/** Explains the usual cause of a type error: a number that arrived as text. */
export const conversionHint = (...values: Value[]): string | undefined =>
  values.some(isNumeric) && values.some((value) => typeof value === "string")
    ? "Convert one side with the int, float or string filter."
    : undefined;

export function compare(left: Value, right: Value): number {
  if (isNumeric(left) && isNumeric(right)) return Number(left) - Number(right);
  if (typeof left === "string" && typeof right === "string") return left < right ? -1 : left > right ? 1 : 0;
  if (isList(left) && isList(right)) {
    const index = left.findIndex((item, at) => at < right.length && !equal(item, right[at] ?? null));
    return index < 0 ? left.length - right.length : compare(left[index] ?? null, right[index] ?? null);
  }
  throw new KeelsonError(`Cannot compare ${kindOf(left)} with ${kindOf(right)}`, {
    hint: conversionHint(left, right),
  });
}

export function contains(container: Value, item: Value): boolean {
  if (isList(container)) {
    return typeof item === "string" ? container.includes(item) : container.some((each) => equal(each, item));
  }
  if (isMap(container) && !isList(item) && !isMap(item)) return hasKey(container, toKey(item));
  if (typeof container === "string" && typeof item === "string") return container.includes(item);
  throw new KeelsonError(`Cannot look for ${kindOf(item)} in ${kindOf(container)}`, {
    hint: conversionHint(container, item),
  });
}

/** A list's items, a map's keys or a text's characters; undefined for anything else. */
export function itemsOf(value: Value): readonly Value[] | undefined {
  if (isList(value)) return value;
  if (isMap(value)) return keysOf(value);
  return typeof value === "string" ? Array.from(value) : undefined;
}

export function toKey(value: Value): string {
  if (isList(value) || isMap(value)) throw new KeelsonError(`A key cannot be ${kindOf(value)}`);
  return value === null ? "null" : toText(value);
}

/** `Object.fromEntries` makes even `__proto__` an ordinary key, which assignment would not. */
export const mapOf = (entries: Iterable<readonly [string, Value]>): ValueMap => Object.fromEntries(entries);
