import { present, variable } from "../functions/missing.ts";
import { pythonRegex } from "../functions/regex.ts";
import { Inventory } from "../inventory/inventory.ts";
import { selectHosts } from "../inventory/pattern.ts";
import { entriesOf, isMap, toText, type Value, type ValueMap } from "../values.ts";
import { asList, flattened } from "./lists.ts";
import { defineLookup, textsOf } from "./lookup.ts";

/** `groups` is the same object until the inventory changes. */
const inventories = new WeakMap<ValueMap, Inventory>();

function inventoryOf(groups: ValueMap): Inventory {
  let inventory = inventories.get(groups);
  if (inventory) return inventory;
  inventories.set(groups, (inventory = new Inventory()));
  for (const [group, hosts] of entriesOf(groups)) {
    inventory.addGroup(group);
    for (const host of asList(hosts)) inventory.addHost(toText(host), [group]);
  }
  return inventory;
}

export const variableLookups = [
  defineLookup({
    name: "vars",
    summary: "The value of the variable with this name.",
    example: "lookup('vars', 'port_' ~ 'http', default=80)",
    options: { default: { description: "The value of a variable that does not exist." } },
    run: (terms, options, { scope }) =>
      textsOf(terms, "vars").map((name) =>
        options.default !== undefined && scope.get(name) === undefined
          ? (options.default as Value)
          : present(variable(scope, name)),
      ),
  }),
  defineLookup({
    name: "varnames",
    summary: "The names of the variables that match a regular expression.",
    example: "query('varnames', '^port_')",
    run: (terms, _, { scope }) =>
      textsOf(terms, "varnames")
        .map((pattern) => pythonRegex(pattern))
        .flatMap((pattern) => [...scope.names()].filter((name) => pattern.test(name))),
  }),
  defineLookup({
    name: "inventory_hostnames",
    summary: "The hosts that a host pattern selects, whatever the limit.",
    example: "query('inventory_hostnames', 'all:!web')",
    run(terms, _, { scope }) {
      const groups = scope.get("groups");
      const pattern = textsOf(flattened(terms), "inventory_hostnames").join(",");
      return isMap(groups) && pattern !== "" ? selectHosts(inventoryOf(groups), pattern).hosts : [];
    },
  }),
];
