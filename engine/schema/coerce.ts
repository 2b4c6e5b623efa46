import { entriesOf, isList, isMap, own, parseBoolean, type Value, type ValueMap } from "../values.ts";
import type { Schema } from "./schema.ts";

/** Ansible's conversions from the way that a value was typed. Undefined means that none applies. */
const CONVERSIONS: Readonly<Record<string, (value: string | number | boolean) => Value | undefined>> = {
  boolean: parseBoolean,
  string: String,
  integer: (value) => (/^[+-]?\d+$/.test(String(value).trim()) ? Number(value) : undefined),
  number: (value) => (/^[+-]?(\d+\.?\d*|\.\d+)$/.test(String(value).trim()) ? Number(value) : undefined),
  array: (value) => (typeof value === "string" ? splitCommas(value) : [value]),
};

const splitCommas = (text: string) => (text === "" ? [] : text.split(",").map((part) => part.trim()));

function convertScalar(types: readonly string[], value: string | number | boolean): Value {
  if (types.includes(typeof value) || (types.includes("integer") && Number.isInteger(value))) return value;
  for (const type of types) {
    const converted = CONVERSIONS[type]?.(value);
    if (converted !== undefined) return converted;
  }
  return value;
}

const subschema = (schema: unknown): Schema | undefined => (isMap(schema) ? schema : undefined);

/** The property that `key` names, directly or as an alias. */
export function canonicalKey({ properties = {} }: Schema, key: string): string {
  if (Object.hasOwn(properties, key)) return key;
  return Object.keys(properties).find((name) => subschema(properties[name])?.aliases?.includes(key)) ?? key;
}

function coerceMap(schema: Schema, map: ValueMap): ValueMap {
  const { properties = {}, additionalProperties } = schema;
  const entries = entriesOf(map).flatMap(([given, value]): [string, Value][] => {
    const canonical = canonicalKey(schema, given);
    // An alias beside its own property stays as it is, and is then refused.
    const key = own(map, canonical) === undefined ? canonical : given;
    const declared = Object.hasOwn(properties, key) ? subschema(properties[key]) : undefined;
    // As in Ansible, a key with no value is the same as no key.
    if (value === null && declared?.type && ![declared.type].flat().includes("null")) return [];
    const valueSchema = declared ?? subschema(additionalProperties);
    return [[key, valueSchema ? coerce(valueSchema, value) : value]];
  });
  return Object.fromEntries(entries);
}

/** A copy of `value`, as deep as the schema goes, with aliases renamed and scalars converted. */
export function coerce(schema: Schema, value: Value): Value {
  if (value === null || schema.type === undefined) return value;
  const converted = typeof value === "object" ? value : convertScalar([schema.type].flat(), value);
  const items = subschema(schema.items);
  if (isList(converted)) return items ? converted.map((item) => coerce(items, item)) : converted;
  return isMap(converted) && (schema.properties ?? schema.additionalProperties)
    ? coerceMap(schema, converted)
    : converted;
}
