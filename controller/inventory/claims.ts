// Who has which host.
import { toText } from "../../engine/values.ts";
import type { Context } from "../context.ts";
import { digestOf, nameFrom } from "../names.ts";
import type { HostClaim } from "../resources/host-claim.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Machine } from "../resources/machine.ts";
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

/** A claim whose machine vanished without releasing it counts too: nothing has cleaned that host. */
export function quarantineOf(claim: HostClaim, { machines }: Context): string | undefined {
  const { machine, quarantine } = claim.spec;
  return (
    quarantine ?? (machines.get(beside(claim, machine)) ? undefined : `${machine} went without cleaning it`)
  );
}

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
