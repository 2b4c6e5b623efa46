// Who has which host.
import { toText, type Value } from "../../engine/values.ts";
import type { Context } from "../context.ts";
import { machineRecords } from "../machine/record.ts";
import { digestOf } from "../names.ts";
import type { HostClaim } from "../resources/host-claim.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Machine } from "../resources/machine.ts";
import { beside, type Draft, type Name } from "../runtime/objects.ts";
import { hostsOf, isValid, socketOf, variablesOf, type Hosts, type InventorySpec } from "./hosts.ts";

/** The API lets only one object have this name, which makes a claim atomic, even between two Inventories. */
function claimName({ metadata: { namespace, name }, spec }: Inventory, host: string): Name {
  return { namespace, name: `host-${digestOf(socketOf(hostsOf(spec), host) ?? [name, host])}` };
}

export const claimFor = (
  inventory: Inventory,
  host: string,
  { metadata, spec }: Machine,
): Draft<HostClaim> => ({
  metadata: claimName(inventory, host),
  spec: {
    inventory: inventory.metadata.name,
    host,
    machine: metadata.name,
    machineUid: metadata.uid,
    role: spec.role,
  },
});

/** A namesake inherits nothing. A machine that was restored has a new uid, but its record names the host. */
export const belongsTo = ({ spec }: HostClaim, machine: Machine): boolean =>
  spec.machine === machine.metadata.name &&
  (spec.machineUid === machine.metadata.uid || machineRecords.of(machine).host === spec.host);

/** By host, the machine that has it, or else why it is quarantined. */
export function holdersOf(inventory: Inventory, context: Context) {
  const { metadata } = inventory;
  const [claimed, quarantined] = [new Map<string, string>(), new Map<string, string>()];
  // A machine's word counts without its claim, which may have been deleted, or not yet restored.
  for (const machine of context
    .clustersOn(metadata)
    .flatMap((cluster) => context.machinesOf(cluster.metadata))) {
    const { host } = machineRecords.of(machine);
    if (host !== undefined) claimed.set(host, machine.metadata.name);
  }
  const claims = new Map([
    ...claimsByName(inventory, context),
    ...context.claimsOn(metadata).map((claim) => [claim.spec.host, claim] as const),
  ]);
  for (const [host, claim] of claims) {
    const { machine: name, quarantine } = claim.spec;
    const machine = context.machines.get(beside(claim, name));
    if (quarantine === undefined && machine && belongsTo(claim, machine)) claimed.set(host, name);
    else quarantined.set(host, quarantine ?? uncleaned(name));
  }
  return { claimed, quarantined };
}

const claimNames = new WeakMap<InventorySpec, (readonly [string, Name])[]>();

/** The claims on its hosts, through whichever Inventory they were made. */
function claimsByName(inventory: Inventory, { claims }: Context): (readonly [string, HostClaim])[] {
  const { spec } = inventory;
  const hosts = isValid(spec) ? Object.keys(spec.hosts ?? {}) : [];
  const names = claimNames.get(spec) ?? hosts.map((host) => [host, claimName(inventory, host)] as const);
  claimNames.set(spec, names);
  return names.flatMap(([host, name]) => {
    const claim = claims.get(name);
    return claim ? [[host, claim] as const] : [];
  });
}

export function freeAmong(
  candidates: readonly Candidate[],
  inventory: Inventory,
  context: Context,
): Candidate[] {
  const { claimed, quarantined } = holdersOf(inventory, context);
  return candidates.filter(({ host }) => !claimed.has(host) && !quarantined.has(host));
}

export const uncleaned = (machine: string): string => `${machine} went without cleaning it`;

function matches(hosts: Hosts, host: string, selector: Machine["spec"]["hostSelector"] = {}): boolean {
  const { names, group, matchVars } = selector;
  if (names && !names.includes(host)) return false;
  if (group !== undefined && group !== "all" && !hosts.groupNamesOf(host).includes(group)) return false;
  const variables = matchVars ? variablesOf(hosts, host) : {};
  return Object.entries(matchVars ?? {}).every(
    ([name, wanted]) => toText(variables[name] ?? null) === toText(wanted as Value),
  );
}

export interface Candidate {
  readonly host: string;
  /** Its variable `zone`, or empty. */
  readonly zone: string;
  /** The last run to try could not reach it. */
  readonly isDown: boolean;
}

/** The hosts that suit a selector, whoever has them. */
export function candidatesFor(inventory: Inventory, selector: Machine["spec"]["hostSelector"]): Candidate[] {
  const hosts = hostsOf(inventory.spec);
  return hosts
    .hostsOf("all")
    .filter((host) => matches(hosts, host, selector))
    .map((host) => ({
      host,
      zone: toText((hosts.variablesOf(host).get("zone") ?? null) as Value),
      isDown: Object.hasOwn(inventory.status?.unreachable ?? {}, host),
    }));
}
