import { KeelsonError } from "../errors.ts";
import { entriesOf, isList, isMap, kindOf, type Value } from "../values.ts";
import { defineLookup } from "./lookup.ts";

export const asList = (value: Value): readonly Value[] => (isList(value) ? value : [value]);

export const listLookups = [
  defineLookup({ name: "list", summary: "The terms as they are.", run: (terms) => terms }),
  defineLookup({
    name: "items",
    summary: "The terms, flattened by one level.",
    run: (terms) => terms.flatMap(asList),
  }),
  defineLookup({
    name: "dict",
    summary: "A `{key, value}` map for each entry of a map.",
    run: (terms) =>
      terms.flatMap((term) => {
        if (!isMap(term)) throw new KeelsonError(`The dict lookup needs a map, not ${kindOf(term)}`);
        return entriesOf(term).map(([key, value]) => ({ key, value }));
      }),
  }),
];
