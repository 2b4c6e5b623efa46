// What a running cluster's configuration should become. As with `kubectl apply`, three things decide it: what is
// there, what was last applied, and what is wanted. So a setting that left the inventory goes, and others' stay.
import { isDeepStrictEqual } from "node:util";
import { entriesOf, isList, isMap, own, type Value, type ValueMap } from "../../engine/values.ts";
import { textAt } from "./overrides.ts";

const isNamedList = (value: Value | undefined): value is readonly ValueMap[] =>
  isList(value) && value.every((item) => textAt(item, "name") !== undefined);

const asMap = (value: Value | undefined) => (isMap(value) ? value : {});

function mergeValue(running: Value | undefined, last: Value | undefined, wanted: Value | undefined) {
  if (wanted === null) return undefined;
  if (wanted === undefined && last === undefined) return running;
  if (isMap(wanted ?? last)) {
    const merged = threeWay(asMap(running), asMap(last), asMap(wanted));
    return wanted === undefined && Object.keys(merged).length === 0 ? undefined : merged;
  }
  const [before, after] = [last ?? [], wanted ?? []];
  if (!isNamedList(running) || !isNamedList(before) || !isNamedList(after)) return wanted;
  // Flags, volumes and variables, of which others may have added some.
  const ours = new Set([...before, ...after].map(({ name }) => name));
  const merged = [...running.filter(({ name }) => !ours.has(name)), ...after];
  return wanted === undefined && merged.length === 0 ? undefined : merged;
}

export function threeWay(running: ValueMap, last: ValueMap, wanted: ValueMap): ValueMap {
  const keys = new Set([...Object.keys(running), ...Object.keys(wanted)]);
  const merged = [...keys].map((key) => [
    key,
    mergeValue(own(running, key), own(last, key), own(wanted, key)),
  ]);
  return Object.fromEntries(merged.filter(([, value]) => value !== undefined)) as ValueMap;
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1, ms: 0.001 };

/** Go writes 5m as 5m0s. */
function normalised(value: Value): Value {
  if (typeof value !== "string" || !/^([\d.]+(h|ms|m|s))+$/.test(value)) return value;
  const parts = [...value.matchAll(/([\d.]+)([a-z]+)/g)];
  return `${parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0)}s`;
}

const FLAG = /^(--[^=]+)(?:=(.*))?$/s;

/** A document's values by path. Named items and flags are keyed by name, so that their order does not matter. */
export function fieldsOf(value: Value, path = "", fields = new Map<string, Value[]>()): Map<string, Value[]> {
  const below = (key: string) => (path ? `${path}.${key}` : key);
  const add = (key: string, item: Value) => fields.set(key, [...(fields.get(key) ?? []), normalised(item)]);
  if (isMap(value)) for (const [key, inner] of entriesOf(value)) fieldsOf(inner, below(key), fields);
  else if (isNamedList(value)) for (const item of value) fieldsOf(item, below(item.name as string), fields);
  else if (isList(value)) {
    for (const item of value) {
      const [, flag, setting = ""] = (typeof item === "string" && FLAG.exec(item)) || [];
      if (flag) add(flag, setting);
      else add(path, item);
    }
  } else if (value !== null) add(path, value);
  return fields;
}

/** The paths at which two documents differ. */
export function differingFields(a: ValueMap, b: ValueMap): string[] {
  const [first, second] = [fieldsOf(a), fieldsOf(b)];
  const paths = new Set([...first.keys(), ...second.keys()]);
  return [...paths].filter((path) => !isDeepStrictEqual(first.get(path), second.get(path)));
}

/** How a stored configuration has to change. kubeadm drops some zero values that it was given, which is no change. */
export function configurationChanges(running: ValueMap, desired: ValueMap, last: ValueMap): string[] {
  const [stored, wanted, applied] = [fieldsOf(running), fieldsOf(desired), fieldsOf(last)];
  const wasDropped = (path: string) =>
    !stored.has(path) && !wanted.get(path)?.[0] && isDeepStrictEqual(wanted.get(path), applied.get(path));
  return differingFields(running, desired).filter((path) => !wasDropped(path));
}
