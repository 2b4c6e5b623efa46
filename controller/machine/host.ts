// Claiming a host, keeping it, and giving it back.
import type { Context } from "../context.ts";
import { Held } from "../hold.ts";
import { belongsTo, candidatesFor, claimFor, freeAmong, uncleaned } from "../inventory/claims.ts";
import { ranked } from "../ranked.ts";
import { RECORD_ANNOTATION } from "../records.ts";
import { HOST_CLAIM, type HostClaim } from "../resources/host-claim.ts";
import type { Inventory } from "../resources/inventory.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import { isConflict } from "../runtime/api.ts";
import { isDeleting } from "../runtime/objects.ts";
import { machineRecords } from "./record.ts";

const claimOf = (machine: Machine, context: Context): HostClaim | undefined =>
  context.claimsOf(machine.metadata).find((claim) => belongsTo(claim, machine));

const recordText = ({ metadata }: Machine) => metadata.annotations?.[RECORD_ANNOTATION];

/** The hosts that pools, and machines without a host, ask for in particular. */
function soughtByOthers({ spec }: Machine, inventory: Inventory, context: Context): Set<string> {
  const selectors = context
    .clustersOn(inventory.metadata)
    .flatMap(({ metadata }) => [
      ...context.poolsOf(metadata).map((pool) => pool.spec.template?.hostSelector),
      ...context
        .machinesOf(metadata)
        .map((other) => (machineRecords.of(other).host ? undefined : other.spec.hostSelector)),
    ]);
  const distinct = new Map(selectors.map((selector) => [JSON.stringify(selector), selector]));
  distinct.delete(JSON.stringify(spec.hostSelector));
  const sought = [...distinct.values()].flatMap((selector) =>
    selector ? candidatesFor(inventory, selector) : [],
  );
  return new Set(sought.map(({ host }) => host));
}

/** Gives the host that the machine has from now on. A claim that it made before a crash counts. */
export async function claimHost(machine: Machine, inventory: Inventory, context: Context): Promise<string> {
  const { name } = inventory.metadata;
  const earlier = claimOf(machine, context);
  if (earlier) return earlier.spec.host;
  if (isDeleting(inventory)) throw new Held("InventoryDeleting", `The Inventory ${name} is being deleted`);

  const { hostSelector, preferredZone } = machine.spec;
  const candidates = candidatesFor(inventory, hostSelector);
  const free = freeAmong(candidates, inventory, context);
  const sought = free.length > 1 ? soughtByOthers(machine, inventory, context) : undefined;
  const inOrder = ranked(
    free,
    ({ isDown }) => isDown,
    ({ host }) => sought?.has(host) ?? false,
    ({ zone }) => preferredZone !== undefined && zone !== preferredZone,
  );
  for (const { host } of inOrder) {
    const claim = claimFor(inventory, host, machine);
    try {
      return (await context.api.create(HOST_CLAIM, claim)).spec.host;
    } catch (error) {
      if (!isConflict(error)) throw error;
      // Our own claim may have been made although its answer was lost.
      const rival = await context.api.get(HOST_CLAIM, claim.metadata);
      if (rival && belongsTo(rival, machine)) return host;
    }
  }
  if (candidates.length === 0)
    throw new Held("NoMatchingHost", `No host of the Inventory ${name} matches its hostSelector`);
  throw new Held("NoFreeHost", `Each matching host of the Inventory ${name} is claimed or quarantined`);
}

/** Keeps a copy of the record in the claim, and makes that again if it has gone. Throws if another has the host. */
export async function keepClaim(
  machine: Machine,
  host: string,
  inventory: Inventory,
  context: Context,
): Promise<void> {
  const { api, claims } = context;
  const draft = claimFor(inventory, host, machine);
  const claim =
    claimOf(machine, context) ?? claims.get(draft.metadata) ?? (await api.create(HOST_CLAIM, draft));
  if (!belongsTo(claim, machine))
    throw new Held("HostTaken", `Its host ${host} is claimed by ${claim.spec.machine}`);
  const spec = { machineUid: machine.metadata.uid, record: recordText(machine) };
  if (claim.spec.machineUid !== spec.machineUid || claim.spec.record !== spec.record)
    await api.update(HOST_CLAIM, claim, { spec });
}

/** Undoes a `kubectl replace` or `apply` that has dropped the record, or put an older one in its place. */
export async function withRecordRestored(machine: Machine, context: Context): Promise<Machine> {
  const { machineUid, record } = claimOf(machine, context)?.spec ?? {};
  if (machineUid !== machine.metadata.uid || record === undefined || record === recordText(machine))
    return machine;
  const annotations = { [RECORD_ANNOTATION]: record };
  const own = machineRecords.of(machine);
  const copy = machineRecords.of({ ...machine, metadata: { ...machine.metadata, annotations } });
  const isBehind = own.host === undefined || (own.runs ?? 0) < (copy.runs ?? 0);
  return isBehind && copy.host !== undefined
    ? context.api.update(MACHINE, machine, { metadata: { annotations } })
    : machine;
}

/** A host that may still hold a node is quarantined instead. */
export async function releaseHost(machine: Machine, context: Context): Promise<void> {
  const claim = claimOf(machine, context);
  if (!claim) return;
  const record = machineRecords.of(machine);
  if (!record.touched && !record.uncleaned) return context.api.delete(HOST_CLAIM, claim);
  const removedFrom = record.touched ? undefined : machine.spec.clusterRef.name;
  await context.api.update(HOST_CLAIM, claim, {
    spec: { quarantine: uncleaned(machine.metadata.name), removedFrom },
  });
}
