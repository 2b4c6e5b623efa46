// Who has which host.
import { toText } from "../../engine/values.ts";
import type { Context } from "../context.ts";
import { machineRecords } from "../machine/record.ts";
import { digestOf, FINALIZER, nameFrom } from "../names.ts";
import type { HostClaim } from "../resources/host-claim.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Machine } from "../resources/machine.ts";
import { hasFinalizer } from "../runtime/finalizers.ts";
import { beside, type Draft, type Name } from "../runtime/objects.ts";
import { hostsOf, variablesOf, type Hosts } from "./hosts.ts";

/** The API lets only one object have this name, which is what makes a claim atomic. */
export function claimName({ namespace, name }: Name, host: string): Name {
  const readable = `${name}-${host.toLowerCase().replace(/[^a-z0-9]+/g, "-")}`.replace(/-+$/, "");
  return { namespace, name: nameFrom(readable, `-${digestOf(name, host).slice(0, 8)}`) };
}

export const claimFor = (inventory: Name, host: string, machine: Name): Draft<HostClaim> => ({
  metadata: claimName(inventory, host),
  spec: { inventory: inventory.name, host, machine: machine.name },
});

/** By host, the machine that has it, or else why it is quarantined. */
export function holdersOf({ metadata }: Inventory, context: Context) {
  const [claimed, quarantined] = [new Map<string, string>(), new Map<string, string>()];
  // A machine's word counts without its claim, which may have been deleted, or not yet restored.
  for (const machine of context.clustersOn(metadata).flatMap((cluster) => context.machinesOf(cluster.metadata))) {
    const { host } = machineRecords.of(machine);
    if (host !== undefined && hasFinalizer(machine, FINALIZER)) claimed.set(host, machine.metadata.name);
  }
  for (const claim of context.claimsOn(metadata)) {
    const { host, machine, quarantine } = claim.spec;
    if (quarantine === undefined && context.machines.get(beside(claim, machine))) claimed.set(host, machine);
    else quarantined.set(host, quarantine ?? uncleaned(machine));
  }
  return { claimed, quarantined };
}

export const uncleaned = (machine: string): string => `${machine} went without cleaning it`;

function matches(hosts: Hosts, host: string, selector: Machine["spec"]["hostSelector"] = {}): boolean {
  const { names, group, matchVars } = selector;
  if (names && !names.includes(host)) return false;
  if (group !== undefined && group !== "all" && !hosts.groupNamesOf(host).includes(group)) return false;
  const variables = matchVars ? variablesOf(hosts, host) : {};
  return Object.entries(matchVars ?? {}).every(
    ([name, wanted]) => toText(variables[name] ?? null) === wanted,
  );
}

/** The hosts that suit a selector, those last known to be unreachable at the end. */
export function candidatesFor(inventory: Inventory, selector: Machine["spec"]["hostSelector"]): string[] {
  const hosts = hostsOf(inventory.spec);
  const isDown = (host: string) => Number(Object.hasOwn(inventory.status?.unreachable ?? {}, host));
  return hosts
    .hostsOf("all")
    .filter((host) => matches(hosts, host, selector))
    .sort((a, b) => isDown(a) - isDown(b));
}
