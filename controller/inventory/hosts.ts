// An Inventory resource as the engine sees it. Templates stay text: the controller evaluates none.
import { runInNewContext } from "node:vm";
import { didYouMean } from "../../engine/errors.ts";
import { Inventory as Hosts } from "../../engine/inventory/inventory.ts";
import { selectHosts } from "../../engine/inventory/pattern.ts";
import { entriesOf, toText, type Value, type ValueMap } from "../../engine/values.ts";
import { Held } from "../hold.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { PlaybookSpec } from "../resources/playbook.ts";

export type InventorySpec = Inventory["spec"];
export type { Hosts };

export const ROLE_GROUPS = { ControlPlane: "control_plane", Worker: "workers" } as const;

const NAME = /^\w[\w.-]*$/;
const MAX_GROUPS = 1000;
const PATTERN_MILLISECONDS = 250;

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

/** The hosts within a limit. One that is faulty, or too slow to match here, counts as all: the run will say why. */
export function hostsWithin(hosts: Hosts, limit: string | undefined): readonly string[] {
  if (limit === undefined) return hosts.hostsOf("all");
  if (hosts.hasHost(limit)) return [limit];
  try {
    const select = () => selectHosts(hosts, limit).hosts;
    return runInNewContext("select()", { select }, { timeout: PATTERN_MILLISECONDS }) as readonly string[];
  } catch {
    return hosts.hostsOf("all");
  }
}

/** `ADDRESS:PORT`, unless only a run can tell. */
export function socketOf(hosts: Hosts, host: string): string | undefined {
  const layer = hosts.variablesOf(host);
  const setting = (name: string, otherwise: string) =>
    toText((layer.get(`ansible_ssh_${name}`) ?? layer.get(`ansible_${name}`) ?? otherwise) as Value);
  const socket = `${setting("host", host).toLowerCase()}:${setting("port", "22")}`;
  return socket.includes("{{") ? undefined : socket;
}
