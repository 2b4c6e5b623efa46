import { KeelsonError } from "../../errors.ts";
import { isList, isMap, kindOf, toText, type Value } from "../../values.ts";
import { attributeReader } from "../access.ts";
import { filter, test } from "../definition.ts";
import { limitItems } from "../limits.ts";
import { missing, present, type Maybe } from "../missing.ts";
import { ARITHMETIC } from "../operators.ts";
import { any, flag, integer, list, listWithGaps, optional, rest, text } from "../parameters.ts";
import { characters, fingerprint, itemsOf, keysOf, truthy } from "../semantics.ts";
import { join } from "../strings.ts";

type List = readonly Value[];

const ATTRIBUTE = optional(text("attribute"));

const pluck = (items: List, attribute: string | null): List =>
  attribute === null ? items : items.map(attributeReader(attribute)).map(present);

export function distinct(items: List, keyOf: (item: Value) => Value = (item) => item): List {
  const seen = new Set<string>();
  return items.filter((item) => seen.size < seen.add(fingerprint(keyOf(item))).size);
}

function memberOf(items: List): (item: Value) => boolean {
  const members = new Set(items.map(fingerprint));
  return (item) => members.has(fingerprint(item));
}

function difference(left: List, right: List): List {
  const excluded = memberOf(right);
  return left.filter((item) => !excluded(item));
}

const setOperation = (name: string, summary: string, result: List, run: (left: List, right: List) => List) =>
  filter({
    name,
    summary: `${summary}, each once and in order.`,
    example: [`[1, 2] | ${name}([2, 3])`, result],
    parameters: [list("a"), list("b")],
    run: (left, right) => distinct(run(left, right)),
  });

function flatten(items: List, levels: number, skipNulls: boolean, into: Value[] = []): List {
  for (const item of items) {
    if (isList(item) && levels > 0) flatten(item, levels - 1, skipNulls, into);
    else if (!skipNulls || (item !== null && item !== "None" && item !== "null")) limitItems(into.push(item));
  }
  return into;
}

function zip(lists: readonly List[], length: number, fill: Value): List {
  limitItems(length * lists.length);
  return Array.from({ length }, (_, index) =>
    lists.map((items) => (index < items.length ? (items[index] ?? null) : fill)),
  );
}

/** Each way to pick `size` items: in every order, or only in the list's own. */
function selections(items: List, size: number, everyOrder: boolean): List {
  if (size < 0) throw new KeelsonError("The number of items to pick cannot be negative");
  const rows: List[] = [];
  const picked = new Set<number>();
  const extend = (from: number): void => {
    if (picked.size === size) {
      limitItems(size * rows.push(Array.from(picked, (index) => items[index] ?? null)));
      return;
    }
    const last = items.length - (everyOrder ? 1 : size - picked.size);
    for (let index = from; index <= last; index++) {
      if (picked.has(index)) continue;
      picked.add(index);
      extend(everyOrder ? 0 : index + 1);
      picked.delete(index);
    }
  };
  if (size <= items.length) extend(0);
  return rows;
}

function end(name: string, items: readonly Maybe[], index: number): Maybe {
  return items.length > 0 ? (items.at(index) ?? null) : missing(`An empty list has no ${name} item`);
}

function positive(count: number): number {
  if (count < 1) throw new KeelsonError(`The count must be at least 1, not ${count}`);
  return limitItems(count);
}

export const LISTS = [
  filter({
    name: "length",
    aliases: ["count"],
    summary: "The number of items, keys or characters.",
    example: ["[1, 2] | length", 2],
    parameters: [any("value")],
    run(value) {
      if (isList(value)) return value.length;
      if (isMap(value)) return keysOf(value).length;
      if (typeof value === "string") return characters(value).length;
      throw new KeelsonError(`'length' needs a list, a map or text, not ${kindOf(value)}`);
    },
  }),
  filter({
    name: "first",
    summary: "The first item; undefined if there is none.",
    example: ["[1, 2] | first", 1],
    parameters: [listWithGaps("items")],
    run: (items) => end("first", items, 0),
  }),
  filter({
    name: "last",
    summary: "The last item; undefined if there is none.",
    example: ["[1, 2] | last", 2],
    parameters: [listWithGaps("items")],
    run: (items) => end("last", items, -1),
  }),
  filter({
    name: "join",
    summary: "The items, or an attribute of each, as one text with `d` between them.",
    example: ["['a', 'b'] | join(',')", "a,b"],
    parameters: [list("items"), text("d", ""), ATTRIBUTE],
    run: (items, separator, attribute) => join(pluck(items, attribute).map(toText), separator),
  }),
  filter({
    name: "reverse",
    summary: "A list or a text backwards.",
    example: ["[1, 2] | reverse", [2, 1]],
    parameters: [any("value")],
    run(value) {
      const items = itemsOf(value)?.toReversed();
      if (!items) throw new KeelsonError(`Cannot reverse ${kindOf(value)}`);
      return typeof value === "string" ? items.map(toText).join("") : items;
    },
  }),
  filter({
    name: "sum",
    summary: "The items, or an attribute of each, added to `start`.",
    example: ["[1, 2, 3] | sum", 6],
    parameters: [list("items"), ATTRIBUTE, any("start", 0)],
    run: (items, attribute, start) => pluck(items, attribute).reduce(ARITHMETIC["+"], start),
  }),
  filter({
    name: "flatten",
    summary: "The items of nested lists as one list, without nulls.",
    example: ["[1, [2, [3]]] | flatten", [1, 2, 3]],
    parameters: [list("items"), optional(integer("levels")), flag("skip_nulls", true)],
    run: (items, levels, skipNulls) => flatten(items, levels ?? Infinity, skipNulls),
  }),
  setOperation("union", "The items of either list", [1, 2, 3], (left, right) => [...left, ...right]),
  setOperation("intersect", "The items of both lists", [2], (left, right) => left.filter(memberOf(right))),
  setOperation("difference", "The items of only the first list", [1], difference),
  setOperation("symmetric_difference", "The items of only one list", [1, 3], (left, right) => [
    ...difference(left, right),
    ...difference(right, left),
  ]),
  filter({
    name: "zip",
    summary: "The first items of each list, then the second, until the shortest ends.",
    example: ["['a'] | zip([1, 2])", [["a", 1]]],
    parameters: [list("items"), rest(list("others"))],
    run: (items, others) =>
      zip([items, ...others], Math.min(items.length, ...others.map(({ length }) => length)), null),
  }),
  filter({
    name: "zip_longest",
    summary: "Like `zip`, until the longest list ends.",
    example: ["[] | zip_longest([1], fillvalue=0)", [[0, 1]]],
    parameters: [list("items"), rest(list("others")), any("fillvalue", null)],
    run: (items, others, fill) =>
      zip([items, ...others], Math.max(items.length, ...others.map(({ length }) => length)), fill),
  }),
  filter({
    name: "product",
    summary: "Every way to take one item from each list.",
    example: ["['a'] | product([1, 2]) | map('join')", ["a1", "a2"]],
    parameters: [list("items"), rest(list("others")), integer("repeat", 1)],
    run(items, others, repeat) {
      const lists = Array.from({ length: positive(repeat) }, () => [items, ...others]).flat();
      const length = lists.reduce((count, each) => limitItems(count * each.length), 1);
      limitItems(length * lists.length);
      // A row's number, written with one digit a list, says which items it takes.
      return Array.from({ length }, (_, row) => {
        let period = length;
        return lists.map((each) => each[Math.floor(row / (period /= each.length)) % each.length] ?? null);
      });
    },
  }),
  filter({
    name: "combinations",
    summary: "Every way to pick `r` items, in their order.",
    example: ["'abc' | combinations(2) | map('join')", ["ab", "ac", "bc"]],
    parameters: [list("items"), integer("r")],
    run: (items, size) => selections(items, size, false),
  }),
  filter({
    name: "permutations",
    summary: "Every way to order `r` items, or all of them.",
    example: ["'ab' | permutations | map('join')", ["ab", "ba"]],
    parameters: [list("items"), optional(integer("r"))],
    run: (items, size) => selections(items, size ?? items.length, true),
  }),
  filter({
    name: "batch",
    summary: "The items in lists of a given length, the last one filled up if `fill_with` is given.",
    example: ["[1, 2, 3] | batch(2)", [[1, 2], [3]]],
    parameters: [list("items"), integer("linecount"), any("fill_with", null)],
    run: (items, size, fill) =>
      Array.from({ length: Math.ceil(items.length / positive(size)) }, (_, index) => {
        const batch = items.slice(index * size, (index + 1) * size);
        return fill === null ? batch : [...batch, ...Array<Value>(size - batch.length).fill(fill)];
      }),
  }),
  filter({
    name: "slice",
    summary: "The items shared among a given number of lists.",
    example: ["[1, 2, 3] | slice(2)", [[1, 2], [3]]],
    parameters: [list("items"), integer("slices"), any("fill_with", null)],
    run(items, count, fill) {
      const [size, longer] = [Math.floor(items.length / positive(count)), items.length % count];
      const start = (index: number) => index * size + Math.min(index, longer);
      return Array.from({ length: count }, (_, index) => [
        ...items.slice(start(index), start(index + 1)),
        ...(fill !== null && index >= longer ? [fill] : []),
      ]);
    },
  }),
  test({
    name: "subset",
    aliases: ["issubset"],
    summary: "Whether every item is also in another list.",
    example: ["[1] is subset([1, 2])", true],
    parameters: [list("a"), list("b")],
    run: (items, others) => items.every(memberOf(others)),
  }),
  test({
    name: "superset",
    aliases: ["issuperset"],
    summary: "Whether a list has every item of another.",
    example: ["[1] is superset([1, 2])", false],
    parameters: [list("a"), list("b")],
    run: (items, others) => others.every(memberOf(items)),
  }),
  test({
    name: "any",
    summary: "Whether at least one item is true.",
    example: ["[0, 1] is any", true],
    parameters: [list("items")],
    run: (items) => items.some(truthy),
  }),
  test({
    name: "all",
    summary: "Whether every item is true.",
    example: ["[0, 1] is all", false],
    parameters: [list("items")],
    run: (items) => items.every(truthy),
  }),
];
