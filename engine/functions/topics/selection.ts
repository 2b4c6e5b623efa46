// The filters that apply another filter or test, given by name, to each item of a list.
import { KeelsonError } from "../../errors.ts";
import type { Scope } from "../../scope.ts";
import { entriesOf, own, toText, type Value, type ValueMap } from "../../values.ts";
import { attributeReader } from "../access.ts";
import { bind, filter, type Definition } from "../definition.ts";
import { attempt, isUndefined, listOf, present, type Maybe } from "../missing.ts";
import { any, keywords, listWithGaps, rest, text } from "../parameters.ts";
import { keysOf, truthy } from "../semantics.ts";

const CALL = [rest(any("arguments")), keywords("options")] as const;

/** `find` is the library's, passed in because these filters are themselves part of it. */
export function selectionFilters(find: (kind: "filter" | "test", name: string) => Definition): Definition[] {
  function applier(kind: "filter" | "test", [name, ...values]: Value[], options: ValueMap, scope: Scope) {
    let current: Maybe = null;
    const call = bind(find(kind, toText(name ?? null)), [
      { evaluate: () => current },
      ...values.map((value) => ({ evaluate: () => value })),
      ...entriesOf(options).map(([name, value]) => ({ name, evaluate: () => value })),
    ]);
    return (item: Maybe): Maybe => {
      current = item;
      return call(scope);
    };
  }

  function keep(
    wanted: boolean,
    items: readonly Maybe[],
    attribute: string | null,
    call: Value[],
    options: ValueMap,
    scope: Scope,
  ) {
    const read = attributeReader(attribute);
    const check = call.length > 0 ? applier("test", call, options, scope) : (value: Maybe) => value;
    return listOf(items.filter((item) => truthy(present(check(attempt(read, item)))) === wanted));
  }

  const byItem = (name: string, wanted: boolean, result: Value) =>
    filter({
      name,
      summary: `The items that ${wanted ? "pass" : "fail"} a test or, without one, are ${wanted}.`,
      example: [`[1, 2, 3] | ${name}('gt', 1)`, result],
      parameters: [listWithGaps("items"), ...CALL],
      run: (items, call, options, scope) => keep(wanted, items, null, call, options, scope),
    });

  const byAttribute = (name: string, wanted: boolean, result: Value) =>
    filter({
      name,
      summary: `The items whose attribute ${wanted ? "passes" : "fails"} a test or, without one, is ${wanted}.`,
      example: [`[{'rc': 0}, {'rc': 1}] | ${name}('rc', 'eq', 0)`, result],
      parameters: [listWithGaps("items"), text("attribute"), ...CALL],
      run: (items, attribute, call, options, scope) => keep(wanted, items, attribute, call, options, scope),
    });

  function attributeMapper(options: ValueMap): (item: Maybe) => Maybe {
    const attribute = own(options, "attribute");
    const fallback = own(options, "default");
    if (attribute === undefined || keysOf(options).length > (fallback === undefined ? 1 : 2)) {
      throw new KeelsonError("'map' takes a filter's name, or 'attribute' and an optional 'default'");
    }
    const read = attributeReader(toText(attribute));
    return (item) => {
      const found = attempt(read, item);
      return isUndefined(found) && fallback !== undefined ? fallback : found;
    };
  }

  return [
    filter({
      name: "map",
      summary:
        "Each item through a filter or, with `attribute` and an optional `default`, an attribute of each.",
      example: ["[{'name': 'a'}] | map(attribute='name') | map('upper')", ["A"]],
      parameters: [listWithGaps("items"), ...CALL],
      run(items, call, options, scope) {
        const convert = call.length > 0 ? applier("filter", call, options, scope) : attributeMapper(options);
        return listOf(items.map((item) => attempt(convert, item)));
      },
    }),
    byItem("select", true, [2, 3]),
    byItem("reject", false, [1]),
    byAttribute("selectattr", true, [{ rc: 0 }]),
    byAttribute("rejectattr", false, [{ rc: 1 }]),
  ];
}
