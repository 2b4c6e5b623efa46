import { KeelsonError, messageOf } from "../errors.ts";
import { parseJson } from "../functions/topics/formats.ts";
import type { LocalMachine } from "../local-machine.ts";
import { validate } from "../schema/validate.ts";
import { entriesOf, isList, isMap, kindOf, own, type Value, type ValueMap } from "../values.ts";
import type { Source } from "../variables/deferred.ts";
import type { Inventory } from "./inventory.ts";

export interface InventoryOptions {
  readonly machine: LocalMachine;
  readonly warn?: (message: string) => void;
}

const NAMES = { type: "array", items: { type: "string", minLength: 1 }, default: [] } as const;
const GROUP = {
  type: "object",
  properties: { hosts: NAMES, children: NAMES, vars: { type: "object", default: {} } },
  additionalProperties: false,
} as const;
const META = {
  type: "object",
  properties: { hostvars: { type: "object", additionalProperties: { type: ["object", "null"] } } },
} as const;

/** `ansible-inventory --list` wraps the text that must not be rendered, as none is here. */
function unwrapped(value: Value): Value {
  if (isList(value)) return value.map(unwrapped);
  if (!isMap(value)) return value;
  return (
    own(value, "__ansible_unsafe") ??
    Object.fromEntries(entriesOf(value).map(([key, field]) => [key, unwrapped(field)]))
  );
}

function query(path: string, args: readonly string[], { machine, warn }: InventoryOptions): ValueMap {
  const title = `The inventory script '${[path, ...args].join(" ")}'`;
  const { stdout, stderr } = machine.run(title, path, args);
  if (stderr.trim() !== "") warn?.(`The inventory script ${path} said: ${stderr.trim()}`);
  if (args[0] === "--host" && stdout.trim() === "") return {};
  let answer: Value;
  try {
    answer = parseJson(stdout.trim());
  } catch (cause) {
    const hint = "Anything else that it has to say must go to standard error.";
    throw new KeelsonError(`${title} did not print JSON: ${messageOf(cause)}`, { cause, hint });
  }
  if (!isMap(answer)) throw new KeelsonError(`${title} printed ${kindOf(answer)}, not a map`);
  return (stdout.includes("__ansible_unsafe") ? unwrapped(answer) : answer) as ValueMap;
}

/** Adds what a program prints for `--list`. That is data, so it holds no templates. */
export function addScriptInventory(
  inventory: Inventory,
  path: string,
  origin: readonly [string, Source][],
  options: InventoryOptions,
): void {
  const listing = query(path, ["--list"], options);
  const names = new Set<string>();
  for (const [group, given] of entriesOf(listing)) {
    if (group === "_meta") continue;
    const contents = isList(given) ? { hosts: given } : (given ?? {});
    const { hosts, children, vars } = validate(GROUP, contents, `the group '${group}' from ${path}`);
    inventory.addGroup(group, entriesOf(vars as ValueMap));
    for (const child of children) inventory.addChild(group, child);
    for (const host of hosts) {
      inventory.addHost(host, [group]);
      names.add(host);
    }
  }
  const { hostvars } = validate(META, own(listing, "_meta") ?? {}, `'_meta' from ${path}`);
  for (const host of names) {
    const variables = hostvars ? own(hostvars as ValueMap, host) : query(path, ["--host", host], options);
    inventory.addHost(host, [], [...origin, ...(isMap(variables) ? entriesOf(variables) : [])]);
  }
}
