import { KeelsonError, type Position } from "../errors.ts";
import { entriesOf, isList, isMap, kindOf, toText, type Value } from "../values.ts";

/** A value from one of the user's files, with the place where it and each of its parts were written. */
export interface Node {
  readonly value: Value;
  readonly position: Position;
  /** Where its key was written, if it is a field of a map. */
  readonly keyPosition?: Position;
  /** Its strings are never templates. */
  readonly literal?: boolean;
  readonly items?: readonly Node[];
  readonly fields?: Fields;
}

export type Fields = ReadonlyMap<string, Node>;

export const listNode = (items: readonly Node[], position: Position): Node => ({
  value: items.map((item) => item.value),
  position,
  items,
});

export const mapNode = (fields: Fields, position: Position): Node => ({
  value: Object.fromEntries(Array.from(fields, ([key, field]) => [key, field.value])),
  position,
  fields,
});

/** A node for a value that was not written as YAML, such as `key=value` text. */
export function nodeOf(value: Value, position: Position): Node {
  if (isList(value)) return { value, position, items: value.map((item) => nodeOf(item, position)) };
  if (!isMap(value)) return { value, position };
  const fields = new Map(entriesOf(value).map(([key, field]) => [key, nodeOf(field, position)]));
  return { value, position, fields };
}

const wrongKind = (node: Node, subject: string, wanted: string) =>
  new KeelsonError(`${subject} must be ${wanted}, not ${kindOf(node.value)}`, { position: node.position });

/** The fields of a map. A missing or empty node has none. */
export function fieldsOf(node: Node | undefined, subject: string): Fields {
  if (node === undefined || node.value === null) return new Map();
  if (!node.fields) throw wrongKind(node, subject, "a map");
  return node.fields;
}

/** The items of a list. A missing or empty node has none. */
export function itemsOf(node: Node | undefined, subject: string): readonly Node[] {
  if (node === undefined || node.value === null) return [];
  if (!node.items) throw wrongKind(node, subject, "a list");
  return node.items;
}

/** For keywords that take one thing or a list of them. */
export const oneOrMany = (node: Node | undefined): readonly Node[] =>
  node === undefined || node.value === null ? [] : (node.items ?? [node]);

export function textOf(node: Node, subject: string): string {
  if (typeof node.value === "object") throw wrongKind(node, subject, "text");
  return toText(node.value);
}

/** The place of the deepest node along `path` that exists. */
export function positionAt(node: Node, path: readonly string[], ofKey = false): Position {
  const [key, ...rest] = path;
  if (key === undefined) return (ofKey ? node.keyPosition : undefined) ?? node.position;
  const child = node.fields?.get(key) ?? node.items?.[Number(key)];
  return child ? positionAt(child, rest, ofKey) : node.position;
}
