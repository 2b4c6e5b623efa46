import { KeelsonError } from "../../errors.ts";
import { entriesOf, isList, isMap, kindOf, toText, type Value, type ValueMap } from "../../values.ts";
import { attributeReader, member } from "../access.ts";
import { callable, filter } from "../definition.ts";
import { isUndefined, present, type Maybe } from "../missing.ts";
import { any, choice, flag, keywords, list, map, rest, text } from "../parameters.ts";
import { contains, itemsOf, mapOf, toKey } from "../semantics.ts";

type List = readonly Value[];

const without = (items: List, others: List): List => items.filter((item) => !contains(others, item));

const LIST_MERGES = {
  replace: (_: List, later: List) => later,
  keep: (earlier: List) => earlier,
  append: (earlier: List, later: List) => [...earlier, ...later],
  prepend: (earlier: List, later: List) => [...later, ...earlier],
  append_rp: (earlier: List, later: List) => [...without(earlier, later), ...later],
  prepend_rp: (earlier: List, later: List) => [...later, ...without(earlier, later)],
};

export function merge(
  maps: readonly ValueMap[],
  recursive: boolean,
  lists: keyof typeof LIST_MERGES,
): ValueMap {
  const merged = new Map<string, Value>();
  for (const [key, later] of maps.flatMap(entriesOf)) {
    const earlier = merged.get(key);
    if (recursive && isMap(earlier) && isMap(later)) merged.set(key, merge([earlier, later], true, lists));
    else merged.set(key, isList(earlier) && isList(later) ? LIST_MERGES[lists](earlier, later) : later);
  }
  return mapOf(merged);
}

/** Not an undefined value, which a later `default` would hide: the data has the wrong shape. */
function field(item: Value, key: string): Value {
  const value = member(item, key, "An item");
  if (isUndefined(value)) throw new KeelsonError(value.error().message);
  return present(value);
}

const valuesOf = (value: Value): List =>
  isMap(value) ? entriesOf(value).map(([, each]) => each) : (itemsOf(value) ?? [value]);

const KEY_NAMES = [text("key_name", "key"), text("value_name", "value")] as const;

export const MAPS = [
  filter({
    name: "combine",
    summary: "Merges maps, or lists of maps; a later key wins.",
    example: ["{'a': {'x': 1}} | combine({'a': {'y': 2}}, recursive=true)", { a: { x: 1, y: 2 } }],
    parameters: [
      rest(any("maps")),
      flag("recursive", false),
      choice("list_merge", ["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"], "replace"),
    ],
    run(values, recursive, lists) {
      const given = values
        .flatMap((value) => (isList(value) ? value : [value]))
        .filter((value) => value !== null);
      const other = given.find((value) => !isMap(value));
      if (other !== undefined) throw new KeelsonError(`'combine' merges maps, not ${kindOf(other)}`);
      return merge(given.filter(isMap), recursive, lists);
    },
  }),
  filter({
    name: "dict2items",
    summary: "A map as a list of maps, each with a key and a value.",
    example: ["{'a': 1} | dict2items", [{ key: "a", value: 1 }]],
    parameters: [map("map"), ...KEY_NAMES],
    run: (map, keyName, valueName) =>
      entriesOf(map).map(([key, value]) => ({ [keyName]: key, [valueName]: value })),
  }),
  filter({
    name: "items2dict",
    summary: "A list of maps, each with a key and a value, as one map.",
    example: ["[{'key': 'a', 'value': 1}] | items2dict", { a: 1 }],
    parameters: [list("items"), ...KEY_NAMES],
    run: (items, keyName, valueName) =>
      mapOf(items.map((item) => [toKey(field(item, keyName)), field(item, valueName)])),
  }),
  filter({
    name: "items",
    summary: "A map's pairs of key and value.",
    example: ["{'a': 1} | items", [["a", 1]]],
    parameters: [map("map")],
    run: entriesOf,
  }),
  filter({
    name: "extract",
    summary: "What a container holds under a key, and then under further keys.",
    example: ["['a'] | map('extract', {'a': {'port': 22}}, 'port')", [22]],
    parameters: [any("key"), any("container"), any("morekeys", null)],
    run: (key, container, more) =>
      (more === null ? [] : isList(more) ? more : [more]).reduce<Maybe>(
        (target, next) => member(target, next, `The item '${toText(key)}'`),
        member(container, key, "The container"),
      ),
  }),
  filter({
    name: "rekey_on_member",
    summary: "A map of items, each under the value of one of its own keys.",
    example: ["[{'name': 'a'}] | rekey_on_member('name')", { a: { name: "a" } }],
    parameters: [any("data"), text("key"), choice("duplicates", ["error", "overwrite"], "error")],
    run(data, name, duplicates) {
      const keyed = new Map<string, Value>();
      for (const item of valuesOf(data)) {
        const key = toKey(field(item, name));
        if (duplicates === "error" && keyed.has(key))
          throw new KeelsonError(`Two items have the ${name} '${key}'`);
        keyed.set(key, item);
      }
      return mapOf(keyed);
    },
  }),
  filter({
    name: "subelements",
    summary: "Each item paired with each element of a list inside it.",
    example: ["[{'keys': [1, 2]}] | subelements('keys') | map('last')", [1, 2]],
    parameters: [any("data"), any("subelements"), flag("skip_missing", false)],
    run(data, keys, skipMissing) {
      const path = isList(keys) ? keys.map(toText).join(".") : toText(keys);
      const read = attributeReader(path);
      return valuesOf(data).flatMap((item) => {
        const found = read(item);
        if (isUndefined(found) && skipMissing) return [];
        if (!isList(found)) throw new KeelsonError(`An item has no list under '${path}'`);
        return found.map((element) => [item, element]);
      });
    },
  }),
  callable({
    name: "dict",
    summary: "A map made of pairs or another map, and of named arguments.",
    example: ["dict([['a', 1]], b=2)", { a: 1, b: 2 }],
    parameters: [rest(any("pairs")), keywords("entries")],
    run(sources, named) {
      const pairs = sources.flatMap((source) => (isMap(source) ? entriesOf(source) : valuesOf(source)));
      const entries = pairs.map((pair): [string, Value] => {
        if (!isList(pair) || pair.length !== 2)
          throw new KeelsonError("'dict' needs pairs of a key and a value");
        return [toKey(pair[0] ?? null), pair[1] ?? null];
      });
      return mapOf([...entries, ...entriesOf(named)]);
    },
  }),
  filter({
    name: "dict_kv",
    summary: "A map with the value under one key.",
    example: ["[1, 2] | map('dict_kv', 'port')", [{ port: 1 }, { port: 2 }]],
    parameters: [any("value"), text("key")],
    run: (value, key) => mapOf([[key, value]]),
  }),
];
