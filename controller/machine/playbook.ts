// The Playbook that carries out a machine's run.
import type { ValueMap } from "../../engine/values.ts";
import { kubeconfigName } from "../cluster/kubeconfig.ts";
import { ROLE_GROUPS } from "../inventory/hosts.ts";
import { CLUSTER_LABEL, labelFrom, MACHINE_LABEL } from "../names.ts";
import { MACHINE } from "../resources/machine.ts";
import type { Playbook } from "../resources/playbook.ts";
import { conditionOf } from "../runtime/conditions.ts";
import { beside, isDeleting, ownedBy, type Draft } from "../runtime/objects.ts";
import { settingsOf, varsFromOf } from "./goal.ts";
import { hasJoined, type Run } from "./record.ts";
import { isControlPlane, joinedControlPlanes, nameOf, type Member, type Surroundings } from "./view.ts";

/** Twice as early as the kubeconfig counts as expiring, so that all control planes are renewed together. */
const RENEW_WITHIN_DAYS = 60;

const isRemoval = ({ operation }: Run) => operation === "delete_node" || operation === "reset";

/** The other machines that the run may change. Some changes cannot be made one control plane at a time. */
function alsoTargeted(self: Member, { cluster, peers }: Surroundings, run: Run): Member[] {
  const movesEndpoint = run.operation === "reconfigure" && self.record.endpoint !== run.endpoint;
  const renewsAll =
    run.operation === "renew_certs" && conditionOf(cluster, "KubeconfigAvailable")?.reason === "Expiring";
  return isControlPlane(self) && (movesEndpoint || renewsAll) ? joinedControlPlanes(peers) : [];
}

/** Until there is a cluster, any control plane's host might hold one, and has to be looked at. */
const listedPeers = ({ origin, peers }: Surroundings, run: Run) =>
  peers.filter(
    (peer) =>
      hasJoined(peer.record) || (!origin.caHash && run.operation === "add_node" && isControlPlane(peer)),
  );

/** What keeps a run from creating a second cluster, or from touching a stranger's. */
function guards(self: Member, { cluster, origin }: Surroundings, run: Run): ValueMap {
  const caHash = origin.caHash ?? self.record.caHash;
  return {
    cluster_ca_hash: caHash,
    create_cluster: !caHash && !cluster.spec.adopt && origin.initialiser === nameOf(self),
    cluster_name: cluster.spec.adopt ? undefined : cluster.metadata.name,
    cluster_is_ending:
      (caHash !== undefined && run.operation === "reset" && isDeleting(cluster)) || undefined,
  };
}

function variablesOf({ record }: Member, run: Run): ValueMap {
  switch (run.operation) {
    case "add_node":
    case "upgrade":
      return { kube_version: run.version };
    case "reconfigure":
      return { kube_version: record.version };
    case "renew_certs":
      return { kube_version: record.version, renew_within_days: RENEW_WITHIN_DAYS };
    case "delete_node":
    case "reset":
      // Deleting the resource was the consent.
      return { assume_yes: true };
  }
}

/** `isListed` says whether the Inventory still has a host. */
export function playbookFor(
  self: Member,
  around: Surroundings,
  run: Run,
  isListed: (host: string) => boolean,
): Draft<Playbook> {
  const { machine } = self;
  const { cluster } = around;
  const hasHost = ({ record: { host } }: Member) => host !== undefined && isListed(host);
  const targets = [self, ...alsoTargeted(self, around, run).filter(hasHost)];
  const nodes = [self, ...listedPeers(around, run).filter(hasHost)].map((member) => {
    const vars = targets.includes(member) ? settingsOf(member.machine, cluster) : undefined;
    const groups: string[] = [ROLE_GROUPS[member.machine.spec.role]];
    return [member.record.host ?? "", { groups, vars }] as const;
  });
  const { inventoryRef, playbooks, project, executor, timeout } = cluster.spec;
  return {
    metadata: {
      ...beside(machine, run.name),
      labels: { [CLUSTER_LABEL]: labelFrom(cluster.metadata.name), [MACHINE_LABEL]: labelFrom(nameOf(self)) },
      ownerReferences: ownedBy(MACHINE, machine),
    },
    spec: {
      inventoryRef,
      playbook: playbooks?.[run.operation] ?? run.operation,
      project: machine.spec.project ?? project,
      nodes: Object.fromEntries(nodes),
      limit: targets.map(({ record }) => record.host).join(","),
      vars: { ...variablesOf(self, run), ...guards(self, around, run) },
      varsFrom: varsFromOf(machine, cluster),
      kubeconfigSecretRef:
        isControlPlane(self) && !isRemoval(run) ? { name: kubeconfigName(cluster).name } : undefined,
      executor,
      timeout,
    },
  };
}
