// The Playbook that carries out a machine's run.
import { CLUSTER_SETTINGS } from "../../cluster/settings.ts";
import { entriesOf, type ValueMap } from "../../engine/values.ts";
import { kubeconfigName } from "../cluster/kubeconfig.ts";
import { ROLE_GROUPS } from "../inventory/hosts.ts";
import { CLUSTER_LABEL, DEAD_ANNOTATION, isAnnotated, labelFrom, MACHINE_LABEL } from "../names.ts";
import type { Cluster } from "../resources/cluster.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import type { Playbook } from "../resources/playbook.ts";
import { conditionOf } from "../runtime/conditions.ts";
import { beside, isDeleting, ownedBy, type Draft } from "../runtime/objects.ts";
import { settingsOf, varsFromOf } from "./goal.ts";
import { hasJoined, RENEW_WITHIN_DAYS, type Run } from "./record.ts";
import {
  hibernates,
  isControlPlane,
  joinedControlPlanes,
  nameOf,
  type Member,
  type Surroundings,
} from "./view.ts";

const isRemoval = ({ operation }: Run) => operation === "delete_node" || operation === "reset";

/** The other machines that a control plane's run has to reach. */
function alsoTargeted(self: Member, { peers }: Surroundings, run: Run): Member[] {
  if (!isControlPlane(self)) return [];
  const controlPlanes = joinedControlPlanes(peers);
  // The endpoint cannot move one control plane at a time.
  if (run.operation === "reconfigure" && self.record.endpoint !== run.endpoint) return controlPlanes;
  // The last one's upgrade moves kube-proxy on every node, so the workers need its image first.
  const isLast =
    self.record.version !== run.version &&
    controlPlanes.every(({ record }) => record.version === run.version);
  if (run.operation !== "upgrade" || !isLast || !self.goal?.mayBeOffline) return [];
  return peers.filter(
    (peer) =>
      !isControlPlane(peer) &&
      hasJoined(peer.record) &&
      conditionOf(peer.machine, "NodeHealthy")?.reason !== "NodeNotReady",
  );
}

/** A run takes the settings for the whole cluster from the machine whose run it is. */
function settingsFor({ machine }: Member, self: Member, cluster: Cluster): ValueMap {
  const those = (of: Machine, areShared: boolean) =>
    entriesOf(settingsOf(of, cluster)).filter(
      ([name]) => Object.hasOwn(CLUSTER_SETTINGS, name) === areShared,
    );
  return Object.fromEntries([...those(machine, false), ...those(self.machine, true)]);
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
    // Only its own earlier attempt can have made a cluster that is there already.
    expect_new_cluster: (!caHash && !cluster.spec.adopt && !self.record.touched) || undefined,
    cluster_name: cluster.spec.adopt ? undefined : cluster.metadata.name,
    cluster_is_ending:
      (caHash !== undefined && run.operation === "reset" && isDeleting(cluster)) || undefined,
  };
}

function variablesOf({ machine, record }: Member, { cluster }: Surroundings, run: Run): ValueMap {
  switch (run.operation) {
    case "add_node": {
      const taints = machine.spec.node?.taints?.map(
        ({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`,
      );
      return { kube_version: run.version, node_initial_taints: taints };
    }
    case "upgrade":
      return { kube_version: run.version, upgrade_workers: !isControlPlane({ machine }) };
    case "reconfigure":
      return { kube_version: record.version };
    case "renew_certs":
      return { kube_version: record.version, renew_within_days: RENEW_WITHIN_DAYS };
    case "delete_node":
    case "reset":
      return {
        // Deleting the resource, or hibernating the cluster, was the consent.
        assume_yes: true,
        allow_unreachable: isAnnotated(machine, DEAD_ANNOTATION) || undefined,
        drain_ignore_budgets: hibernates(machine, cluster) || undefined,
      };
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
    const vars = targets.includes(member) ? settingsFor(member, self, cluster) : undefined;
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
      vars: { ...variablesOf(self, around, run), ...guards(self, around, run) },
      varsFrom: varsFromOf(machine, cluster),
      kubeconfigSecretRef:
        isControlPlane(self) && !isRemoval(run) ? { name: kubeconfigName(cluster).name } : undefined,
      executor,
      timeout: (run.operation === "add_node" && machine.spec.creationTimeout) || timeout,
    },
  };
}
