import { randomInt } from "node:crypto";
import { KeelsonError } from "../errors.ts";
import { limitItems } from "../functions/limits.ts";
import { itemsOf, truthy } from "../functions/semantics.ts";
import { entriesOf, isList, isMap, kindOf, own, type Value, type ValueMap } from "../values.ts";
import { defineLookup, mergeOptions, type Lookup } from "./lookup.ts";

export const asList = (value: Value): readonly Value[] => (isList(value) ? value : [value]);

export const flattened = (values: readonly Value[]): Value[] =>
  values.flatMap((value) => (isList(value) ? flattened(value) : [value]));

/** A map stands for its keys. Text is one item, where Python would take it letter by letter. */
function listsOf(terms: readonly Value[], lookup: string): (readonly Value[])[] {
  if (terms.length === 0) throw new KeelsonError(`The ${lookup} lookup needs at least one list`);
  return terms.map((term) => (isMap(term) ? (itemsOf(term) ?? []) : asList(term)));
}

/** The map without the list at `path`, and that list. */
function takeList(map: ValueMap, [key = "", ...deeper]: readonly string[]): [ValueMap, Value] | undefined {
  const value = own(map, key);
  if (value === undefined) return undefined;
  if (deeper.length === 0)
    return [Object.fromEntries(entriesOf(map).filter(([name]) => name !== key)), value];
  const taken = isMap(value) ? takeList(value, deeper) : undefined;
  return taken && [{ ...map, [key]: taken[0] }, taken[1]];
}

const wasSkipped = (map: ValueMap) => truthy(own(map, "skipped") ?? false);

const subelements: Lookup = defineLookup({
  name: "subelements",
  summary: "Each map paired with each item of the list under one of its keys, which may be dotted.",
  example: "query('subelements', users, 'ssh.keys', {'skip_missing': true})",
  options: {
    skip_missing: { type: "boolean", default: false, description: "Passes over maps without the key." },
  },
  run([data = null, key, flags = {}, ...others], options) {
    if (!(isList(data) || isMap(data)) || typeof key !== "string" || !isMap(flags) || others.length > 0) {
      throw new KeelsonError(
        "The subelements lookup needs a list of maps, a key, and at most a map of options",
      );
    }
    const { skip_missing } = mergeOptions(subelements, options, flags);
    if (isMap(data) && wasSkipped(data)) return [];
    return (isList(data) ? data : entriesOf(data).map(([, item]) => item)).flatMap((item, index) => {
      const subject = `Item ${index + 1} of the subelements lookup`;
      if (!isMap(item)) throw new KeelsonError(`${subject} is ${kindOf(item)}, not a map`);
      if (wasSkipped(item)) return [];
      const taken = takeList(item, key.split("."));
      if (!taken && skip_missing) return [];
      if (!taken)
        throw new KeelsonError(`${subject} has no '${key}'`, { hint: "Set skip_missing to allow that." });
      const [parent, list] = taken;
      if (!isList(list)) throw new KeelsonError(`${subject} has ${kindOf(list)} under '${key}', not a list`);
      return list.map((element) => [parent, element]);
    });
  },
});

export const listLookups = [
  defineLookup({
    name: "list",
    summary: "The terms as they are.",
    example: "query('list', 1, [2, 3])",
    run: (terms) => terms,
  }),
  defineLookup({
    name: "items",
    summary: "The terms, flattened by one level.",
    example: "query('items', 1, [2, 3])",
    run: (terms) => terms.flatMap(asList),
  }),
  defineLookup({
    name: "flattened",
    summary: "The terms, flattened at every level and without nulls.",
    example: "query('flattened', 1, [2, [3]])",
    run: (terms) => flattened(terms).filter((item) => item !== null),
  }),
  defineLookup({
    name: "indexed_items",
    summary: "An `[index, item]` pair for each of the terms, flattened by one level.",
    example: "query('indexed_items', ['a', 'b'])",
    run: (terms) => terms.flatMap(asList).map((item, index) => [index, item]),
  }),
  defineLookup({
    name: "dict",
    summary: "A `{key, value}` map for each entry of a map.",
    example: "query('dict', {'a': 1})",
    run: (terms) =>
      terms.flatMap((term) => {
        if (!isMap(term)) throw new KeelsonError(`The dict lookup needs a map, not ${kindOf(term)}`);
        return entriesOf(term).map(([key, value]) => ({ key, value }));
      }),
  }),
  defineLookup({
    name: "nested",
    summary: "Every way to take one item from each list. An item that is a list is spread.",
    example: "query('nested', ['a', 'b'], [1, 2])",
    run(terms) {
      const lists = listsOf(terms, "nested");
      limitItems(lists.reduce((count, list) => count * list.length, 1));
      if (lists.some((list) => list.length === 0)) return [];
      return lists
        .reduce<Value[][]>(
          (rows, list) => rows.flatMap((row) => list.map((item) => [...row, ...asList(item)])),
          [[]],
        )
        .map((row) => row.flatMap(asList));
    },
  }),
  defineLookup({
    name: "together",
    summary: "The first items of all the lists, then the second, and so on, with null where one has run out.",
    example: "query('together', ['a', 'b'], [1, 2])",
    run(terms) {
      const lists = listsOf(terms, "together");
      const length = lists.reduce((longest, list) => Math.max(longest, list.length), 0);
      return Array.from({ length }, (_, index) => lists.flatMap((list) => asList(list[index] ?? null)));
    },
  }),
  subelements,
  defineLookup({
    name: "random_choice",
    summary: "One of the terms, by chance.",
    example: "lookup('random_choice', 'a', 'b')",
    run: (terms) => (terms.length === 0 ? [] : [terms[randomInt(terms.length)] ?? null]),
  }),
];
