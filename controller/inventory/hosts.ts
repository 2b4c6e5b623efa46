// An Inventory resource as the engine sees it. Templates stay text: the controller evaluates none.
import { didYouMean, KeelsonError } from "../../engine/errors.ts";
import { Inventory as Hosts } from "../../engine/inventory/inventory.ts";
import { selectHosts } from "../../engine/inventory/pattern.ts";
import { entriesOf, toText, type Value, type ValueMap } from "../../engine/values.ts";
import { Held } from "../hold.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { PlaybookSpec } from "../resources/playbook.ts";

export type InventorySpec = Inventory["spec"];
export type { Hosts };

export const ROLE_GROUPS = { ControlPlane: "control_plane", Worker: "workers" } as const;

const NAME = /^\w[\w.-]{0,252}$/;
const MAX_GROUPS = 1000;
/** Names, joined in a few ways, each with a `*` at its end at most. */
const PLAIN_LIMIT = /^[!&]?[\w.-]+\*?(\s*[,:]\s*[!&]?[\w.-]+\*?){0,99}$/;

const invalid = (message: string, name: string, known: Iterable<string> = []) =>
  new Held("InvalidInventory", [message, didYouMean(name, known)].filter(Boolean).join(". "));

/** A limit that names a host has to select that host and no other. */
function check({ hosts = {}, groups = {}, hostCredentials = {} }: InventorySpec): void {
  const [hostNames, groupNames] = [new Set(Object.keys(hosts)), new Set(Object.keys(groups))];
  if (groupNames.size > MAX_GROUPS) throw invalid(`An Inventory may have at most ${MAX_GROUPS} groups`, "");
  const reserved = new Set([...groupNames, "all", "ungrouped", ...Object.values(ROLE_GROUPS)]);
  for (const name of [...hostNames, ...groupNames]) {
    if (!NAME.test(name))
      throw invalid(`The name '${name}' may have only letters, digits, '_', '.' and '-'`, name);
    if (hostNames.has(name) && reserved.has(name))
      throw invalid(`'${name}' names both a host and a group`, name);
  }
  const requireAll = (place: string, names: readonly string[] = [], known: Set<string>, list: string) => {
    const name = names.find((one) => !known.has(one));
    if (name !== undefined)
      throw invalid(`${place} has '${name}', which is not in spec.${list}`, name, known);
  };
  requireAll("spec.hostCredentials", Object.keys(hostCredentials), hostNames, "hosts");
  for (const [name, group] of Object.entries(groups)) {
    requireAll(`spec.groups.${name}.hosts`, group.hosts, hostNames, "hosts");
    requireAll(`spec.groups.${name}.children`, group.children, groupNames, "groups");
  }
}

const variablesIn = (vars: unknown) => entriesOf((vars ?? {}) as ValueMap);
const parsed = new WeakMap<InventorySpec, Hosts>();

/** Throws if the spec is invalid. */
export function hostsOf(spec: InventorySpec): Hosts {
  const known = parsed.get(spec);
  if (known) return known;
  check(spec);
  const hosts = new Hosts();
  hosts.addGroup("all", variablesIn(spec.vars));
  for (const [name, vars] of Object.entries(spec.hosts ?? {}))
    hosts.addHost(name, ["all"], variablesIn(vars));
  for (const [name, group] of Object.entries(spec.groups ?? {})) {
    hosts.addGroup(name, variablesIn(group.vars));
    for (const host of group.hosts ?? []) hosts.addHost(host, [name]);
    for (const child of group.children ?? []) hosts.addChild(name, child);
  }
  parsed.set(spec, hosts);
  return hosts;
}

export function isValid(spec: InventorySpec): boolean {
  try {
    return !!hostsOf(spec);
  } catch (error) {
    if (error instanceof KeelsonError) return false;
    throw error;
  }
}

/** A host's variables, its groups' included. */
export function variablesOf(hosts: Hosts, host: string): ValueMap {
  const layer = hosts.variablesOf(host);
  return Object.fromEntries(Array.from(layer.keys(), (name) => [name, layer.get(name) as Value]));
}

/** Only the hosts in `nodes`, with the roles and the variables that it gives them. */
export function narrowed(spec: InventorySpec, nodes: PlaybookSpec["nodes"]): InventorySpec {
  if (!nodes) return spec;
  const { hosts = {}, groups = {}, hostCredentials = {} } = spec;
  const absent = Object.keys(nodes).find((name) => !Object.hasOwn(hosts, name));
  if (absent !== undefined) throw new Held("HostMissing", `The Inventory has no host ${absent}`);
  const isKept = (host: string) => Object.hasOwn(nodes, host);
  const others = Object.entries(groups).map(
    ([name, group]) => [name, { ...group, hosts: group.hosts?.filter(isKept) }] as const,
  );
  const roles = Object.values(ROLE_GROUPS).map((role) => {
    const members = Object.keys(nodes).filter((name) => nodes[name]?.groups.includes(role));
    return [role, { vars: groups[role]?.vars, hosts: members }] as const;
  });
  return {
    ...spec,
    hosts: Object.fromEntries(
      Object.entries(nodes).map(([name, { vars }]) => [name, { ...hosts[name], ...vars }]),
    ),
    groups: { ...Object.fromEntries(others), ...Object.fromEntries(roles) },
    hostCredentials: Object.fromEntries(Object.entries(hostCredentials).filter(([host]) => isKept(host))),
  };
}

/** In the form of a YAML inventory. */
export function documentOf({ vars = {}, hosts = {}, groups = {} }: InventorySpec): ValueMap {
  const sections = Object.entries(groups).map(([name, { vars = {}, hosts = [], children = [] }]) => [
    name,
    { vars, hosts, children },
  ]);
  const all = { vars: { ...vars, ...groups.all?.vars }, hosts };
  return { all, ...Object.fromEntries(sections.filter(([name]) => name !== "all")) } as ValueMap;
}

/** The hosts within a limit. Any but a plain one counts as all, since matching it here could stall every namespace. */
export const hostsWithin = (hosts: Hosts, limit = "all"): readonly string[] =>
  selectHosts(hosts, limit.length <= 4096 && PLAIN_LIMIT.test(limit) ? limit : "all").hosts;

/** Its address, its port and any jump host, unless only a run can tell. */
export function socketOf(hosts: Hosts, host: string): string | undefined {
  const layer = hosts.variablesOf(host);
  const setting = (name: string, otherwise: string) =>
    toText((layer.get(`ansible_ssh_${name}`) ?? layer.get(`ansible_${name}`) ?? otherwise) as Value);
  const socket = `${setting("host", host).toLowerCase()}:${setting("port", "22")} ${setting("common_args", "")}`;
  return socket.includes("{{") ? undefined : socket;
}
