// Cleans a host that left its cluster while it was unreachable, once it answers again.
import { clusterRecords } from "../cluster/record.ts";
import type { Context } from "../context.ts";
import { RECHECK_MS } from "../hold.ts";
import { ROLE_GROUPS } from "../inventory/hosts.ts";
import { nameFrom } from "../names.ts";
import { hasSucceeded, recordOf } from "../playbook/record.ts";
import type { Cluster } from "../resources/cluster.ts";
import { HOST_CLAIM, type HostClaim } from "../resources/host-claim.ts";
import { PLAYBOOK, type Playbook } from "../resources/playbook.ts";
import { beside, isDeleting, ownedBy, owns, type Draft, type Name } from "../runtime/objects.ts";
import { Reconciler, wakeOnChange, wakeOwner, type Outcome } from "../runtime/queue.ts";
import { machineRecords } from "./record.ts";
import { joinedControlPlanes } from "./view.ts";

/** A failed attempt goes after this long, which is what brings on the next. */
const PAUSE = "5m";

function cleaningFor(claim: HostClaim, name: Name, cluster: Cluster, context: Context): Draft<Playbook> {
  const { host, role = "Worker" } = claim.spec;
  const members = context
    .machinesOf(cluster.metadata)
    .map((machine) => ({ machine, record: machineRecords.of(machine) }));
  const controlPlanes = joinedControlPlanes(members).flatMap(({ record }) => record.host ?? []);
  const { inventoryRef, playbooks, project, executor, timeout, vars, varsFrom } = cluster.spec;
  return {
    metadata: { ...name, ownerReferences: ownedBy(HOST_CLAIM, claim) },
    spec: {
      inventoryRef,
      playbook: playbooks?.delete_node ?? "delete_node",
      project,
      nodes: {
        ...Object.fromEntries(controlPlanes.map((other) => [other, { groups: [ROLE_GROUPS.ControlPlane] }])),
        [host]: { groups: [ROLE_GROUPS[role]], vars },
      },
      limit: host,
      vars: {
        assume_yes: true,
        allow_unreachable: false,
        cluster_ca_hash: clusterRecords.of(cluster).caHash,
      },
      varsFrom,
      executor,
      timeout,
      ttl: PAUSE,
    },
  };
}

async function reconcile(key: Name, context: Context): Promise<Outcome> {
  const { api, claims, clusters, playbooks, events } = context;
  const claim = claims.get(key);
  if (!claim?.spec.removedFrom) return undefined;
  const name = beside(claim, nameFrom(key.name, "-clean"));
  const playbook = playbooks.get(name);
  const cluster = clusters.get(beside(claim, claim.spec.removedFrom));
  if (!playbook && cluster && !isDeleting(cluster) && !cluster.spec.paused) {
    await api.create(PLAYBOOK, cleaningFor(claim, name, cluster, context));
  }
  const result = playbook && owns(claim, playbook) ? recordOf(playbook).result : undefined;
  // A host that did not answer but has left no trace in the cluster is a success with nothing cleaned.
  if (!playbook || !result || !hasSucceeded(result) || result.unreachable?.includes(claim.spec.host)) {
    return { recheckMs: RECHECK_MS.present };
  }
  events.record(HOST_CLAIM, claim, "Normal", "HostCleaned", `${claim.spec.host} is free again`);
  await api.delete(HOST_CLAIM, claim);
  await api.delete(PLAYBOOK, playbook);
  return undefined;
}

export function quarantineReconciler(context: Context): Reconciler {
  const { log, metrics, claims, playbooks } = context;
  const reconciler = new Reconciler({
    name: HOST_CLAIM.kind,
    concurrency: 4,
    log,
    metrics,
    reconcile: (key) => reconcile(key, context),
  });
  wakeOnChange(reconciler, claims);
  wakeOwner(reconciler, playbooks, HOST_CLAIM);
  return reconciler;
}
