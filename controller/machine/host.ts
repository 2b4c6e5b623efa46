// Claiming a host, keeping it, and giving it back.
import type { Context } from "../context.ts";
import { Held } from "../hold.ts";
import { candidatesFor, claimFor, claimName, holdersOf, uncleaned } from "../inventory/claims.ts";
import { HOST_CLAIM } from "../resources/host-claim.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Machine } from "../resources/machine.ts";
import { isConflict } from "../runtime/api.ts";
import { isDeleting } from "../runtime/objects.ts";
import { machineRecords } from "./record.ts";

const liveClaimsOf = ({ metadata }: Machine, context: Context) =>
  context.claimsOf(metadata).filter(({ spec }) => spec.quarantine === undefined);

/** Gives the host that the machine has from now on. A claim that it made before a crash counts. */
export async function claimHost(machine: Machine, inventory: Inventory, context: Context): Promise<string> {
  const { name } = inventory.metadata;
  const earlier = liveClaimsOf(machine, context).find(({ spec }) => spec.inventory === name);
  if (earlier) return earlier.spec.host;
  if (isDeleting(inventory)) throw new Held("InventoryDeleting", `The Inventory ${name} is being deleted`);

  const candidates = candidatesFor(inventory, machine.spec.hostSelector);
  const { claimed, quarantined } = holdersOf(inventory, context);
  for (const host of candidates.filter((candidate) => !claimed.has(candidate) && !quarantined.has(candidate))) {
    try {
      await context.api.create(HOST_CLAIM, claimFor(inventory.metadata, host, machine.metadata));
      return host;
    } catch (error) {
      if (!isConflict(error)) throw error;
      // Our own claim may have been made although its answer was lost.
      const rival = await context.api.get(HOST_CLAIM, claimName(inventory.metadata, host));
      if (rival?.spec.machine === machine.metadata.name && rival.spec.quarantine === undefined) return host;
    }
  }
  if (candidates.length === 0)
    throw new Held("NoMatchingHost", `No host of the Inventory ${name} matches its hostSelector`);
  throw new Held("NoFreeHost", `Each matching host of the Inventory ${name} is claimed or quarantined`);
}

/** Makes a claim that has been deleted again. Throws if the host is no longer the machine's. */
export async function keepClaim(
  machine: Machine,
  host: string,
  inventory: Inventory,
  { api, claims }: Context,
): Promise<void> {
  const { spec } =
    claims.get(claimName(inventory.metadata, host)) ??
    (await api.create(HOST_CLAIM, claimFor(inventory.metadata, host, machine.metadata)));
  if (spec.machine !== machine.metadata.name)
    throw new Held("HostTaken", `Its host ${host} is claimed by ${spec.machine}`);
}

/** A host that may still hold a node is quarantined instead. */
export async function releaseHost(machine: Machine, context: Context): Promise<void> {
  const { touched, host } = machineRecords.of(machine);
  for (const claim of liveClaimsOf(machine, context)) {
    // A claim that this machine never recorded may be a namesake's, which vanished.
    const isOwn =
      claim.spec.host === host || claim.metadata.creationTimestamp >= machine.metadata.creationTimestamp;
    const quarantine = uncleaned(machine.metadata.name);
    if (isOwn && !touched) await context.api.delete(HOST_CLAIM, claim);
    else await context.api.update(HOST_CLAIM, claim, { spec: { quarantine } });
  }
}
