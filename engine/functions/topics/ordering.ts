import { entriesOf, type Value } from "../../values.ts";
import { attributeReader } from "../access.ts";
import { filter } from "../definition.ts";
import { isUndefined, missing, present } from "../missing.ts";
import { any, choice, flag, list, map, optional, text } from "../parameters.ts";
import { compare, equal } from "../semantics.ts";
import { distinct } from "./lists.ts";

const CASE_SENSITIVE = flag("case_sensitive", false);
const ATTRIBUTE = optional(text("attribute"));
const REVERSE = flag("reverse", false);

const fold = (value: Value, caseSensitive: boolean): Value =>
  caseSensitive || typeof value !== "string" ? value : value.toLowerCase();

function keyReader(attribute: string | null, caseSensitive: boolean): (item: Value) => Value {
  const read = attributeReader(attribute);
  return (item) => fold(present(read(item)), caseSensitive);
}

/** Stable, and reads each key once. */
const sortBy = <Item>(items: readonly Item[], keyOf: (item: Item) => Value, reverse = false): Item[] =>
  items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => (reverse ? compare(b.key, a.key) : compare(a.key, b.key)))
    .map(({ item }) => item);

const extreme = (name: string, adjective: string, sign: number, result: number) =>
  filter({
    name,
    summary: `The ${adjective} item; undefined if there is none.`,
    example: [`[2, 3, 1] | ${name}`, result],
    parameters: [list("items"), CASE_SENSITIVE, ATTRIBUTE],
    run(items, caseSensitive, attribute) {
      if (items.length === 0) return missing(`An empty list has no ${adjective} item`);
      const keyOf = keyReader(attribute, caseSensitive);
      return items.reduce((best, item) => (compare(keyOf(item), keyOf(best)) * sign > 0 ? item : best));
    },
  });

export const ORDERING = [
  filter({
    name: "sort",
    summary: "The items in order of themselves, or of attributes separated by commas.",
    example: ["['b', 'C', 'a'] | sort", ["a", "b", "C"]],
    parameters: [list("items"), REVERSE, CASE_SENSITIVE, ATTRIBUTE],
    run(items, reverse, caseSensitive, attribute) {
      const readers = (attribute?.split(",") ?? [null]).map((path) => keyReader(path, caseSensitive));
      return sortBy(items, (item) => readers.map((read) => read(item)), reverse);
    },
  }),
  filter({
    name: "dictsort",
    summary: "A map's pairs of key and value, in order.",
    example: ["{'b': 1, 'a': 2} | dictsort | first", ["a", 2]],
    parameters: [map("map"), CASE_SENSITIVE, choice("by", ["key", "value"], "key"), REVERSE],
    run: (map, caseSensitive, by, reverse) =>
      sortBy(entriesOf(map), ([key, value]) => fold(by === "key" ? key : value, caseSensitive), reverse),
  }),
  filter({
    name: "unique",
    summary: "The items without repeats; case counts only if `case_sensitive`.",
    example: ["[1, 2, 1] | unique", [1, 2]],
    parameters: [list("items"), CASE_SENSITIVE, ATTRIBUTE],
    run: (items, caseSensitive, attribute) => distinct(items, keyReader(attribute, caseSensitive)),
  }),
  extreme("min", "smallest", -1, 1),
  extreme("max", "largest", 1, 3),
  filter({
    name: "groupby",
    summary: "Pairs of an attribute's value and the items that have it, in order.",
    example: ["[{'zone': 'a'}] | groupby('zone')", [["a", [{ zone: "a" }]]]],
    parameters: [list("items"), text("attribute"), any("default", null), CASE_SENSITIVE],
    run(items, attribute, fallback, caseSensitive) {
      const read = attributeReader(attribute);
      const keyed = items.map((item) => {
        const found = read(item);
        const label = isUndefined(found) && fallback !== null ? fallback : present(found);
        return { item, label, key: fold(label, caseSensitive) };
      });
      const groups: [Value, Value[]][] = [];
      for (const { item, label, key } of sortBy(keyed, ({ key }) => key)) {
        const last = groups.at(-1);
        if (last && equal(fold(last[0], caseSensitive), key)) last[1].push(item);
        else groups.push([label, [item]]);
      }
      return groups;
    },
  }),
];
