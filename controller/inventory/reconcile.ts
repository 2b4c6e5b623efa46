import type { Context } from "../context.ts";
import { Held, holdFor, RECHECK_MS, type Hold } from "../hold.ts";
import { FINALIZER } from "../names.ts";
import { protect } from "../protection.ts";
import { reconcilerFor } from "../reconciler.ts";
import { INVENTORY, type Inventory } from "../resources/inventory.ts";
import type { Credentials } from "../run/protocol.ts";
import { writeStatus } from "../runtime/conditions.ts";
import { addFinalizer, hasFinalizer, removeFinalizer } from "../runtime/finalizers.ts";
import { beside, isDeleting, type Name } from "../runtime/objects.ts";
import { type Reconciler, type Outcome } from "../runtime/queue.ts";
import { holdersOf } from "./claims.ts";
import { credentialsOf, secretsOf } from "./credentials.ts";
import { hostsOf } from "./hosts.ts";

function usageOf(inventory: Inventory, context: Context) {
  const hosts = new Set(Object.keys(inventory.spec.hosts ?? {}));
  const { claimed, quarantined } = holdersOf(inventory, context);
  const free = [...hosts].filter((host) => !claimed.has(host) && !quarantined.has(host));
  const unreachable = Object.entries(inventory.status?.unreachable ?? {}).filter(([host]) => hosts.has(host));
  return {
    counts: {
      hosts: hosts.size,
      free: free.length,
      claimed: claimed.size,
      quarantined: quarantined.size,
      unreachable: unreachable.length,
    },
    free,
    claimed: Object.fromEntries(claimed),
    quarantined: Object.fromEntries(quarantined),
    unreachable: Object.fromEntries(unreachable),
  };
}

async function faultOf({ metadata, spec }: Inventory, { api }: Context): Promise<Hold | undefined> {
  try {
    hostsOf(spec);
    const { credentials, hostCredentials } = await credentialsOf(api, metadata.namespace, spec);
    const hosts = Object.keys(spec.hosts ?? {});
    if (hosts.length === 0)
      return { reason: "NoHosts", message: "It has no hosts. For one with no variables, write `{}`" };
    const logsIn = (given: Credentials = {}) => given["ssh-privatekey"] ?? given.password;
    const locked = logsIn(credentials) ? undefined : hosts.find((host) => !logsIn(hostCredentials[host]));
    if (locked)
      throw new Held("InvalidCredentials", `No Secret has an ssh-privatekey or a password for ${locked}`);
    return undefined;
  } catch (error) {
    return holdFor(error);
  }
}

/** While machines hold its hosts, an Inventory and its Secrets stay, since cleaning those hosts takes both. */
async function reconcile(key: Name, context: Context): Promise<Outcome> {
  const { api } = context;
  let inventory = context.inventories.get(key);
  if (!inventory) return undefined;
  const usage = usageOf(inventory, context);
  const isInUse = usage.counts.claimed > 0;
  if (isInUse && !isDeleting(inventory)) inventory = await addFinalizer(api, INVENTORY, inventory, FINALIZER);
  inventory = await protect(api, INVENTORY, inventory, isInUse ? secretsOf(inventory.spec) : []);
  if (!isInUse) inventory = await removeFinalizer(api, INVENTORY, inventory, FINALIZER);
  if (!isInUse && isDeleting(inventory)) return undefined;

  const fault: Hold | undefined = isDeleting(inventory)
    ? { reason: "Deleting", message: "It stays until the machines in status.claimed have gone" }
    : await faultOf(inventory, context);
  await writeStatus(api, INVENTORY, inventory, usage, [
    { type: "Ready", status: !fault, reason: "Valid", ...fault },
  ]);
  return { recheckMs: fault?.recheckMs ?? RECHECK_MS.present };
}

export function inventoryReconciler(context: Context): Reconciler {
  const { inventories, claims, machines } = context;
  const reconciler = reconcilerFor(context, INVENTORY, inventories, "Ready", (key) =>
    reconcile(key, context),
  );
  claims.onChange((now, before) => {
    const claim = now ?? before;
    if (claim) reconciler.wake({ namespace: claim.metadata.namespace, name: claim.spec.inventory });
  });
  machines.onChange((now, before) => {
    const machine = now ?? before;
    if (!machine || (now && before && hasFinalizer(now, FINALIZER))) return;
    const cluster = context.clusters.get(beside(machine, machine.spec.clusterRef.name));
    const names = [
      cluster?.spec.inventoryRef.name ?? [],
      context.claimsOf(machine.metadata).map(({ spec }) => spec.inventory),
    ];
    for (const name of names.flat()) reconciler.wake(beside(machine, name));
  });
  return reconciler;
}
