// How the inventory's settings relate to a cluster that exists.
import { entriesOf, toText, type ValueMap } from "../../engine/values.ts";
import type { Configurations } from "../api/cluster.ts";
import type { Applied } from "../api/record.ts";
import { endpointOf, withPort } from "../config/kubeadm.ts";
import { textAt } from "../config/overrides.ts";
import type { Problem } from "../problems.ts";
import type { ClusterSettings } from "../settings.ts";

/** A running cluster, or one in a backup. */
export interface ExistingCluster {
  readonly configurations: Configurations;
  readonly version: string;
  readonly endpoint: string;
  readonly applied?: Applied;
  readonly hasBuiltinNetwork: boolean;
  /** Our init was cut short before it recorded its settings, so the inventory still has the say. */
  readonly isBeingCreated?: boolean;
}

/** The settings that the cluster has. The inventory need not repeat them. */
export function settingsOf(cluster: ExistingCluster): ValueMap {
  const { configurations, applied, hasBuiltinNetwork, isBeingCreated } = cluster;
  const unrecorded = { pod_network: hasBuiltinNetwork ? "builtin" : "none", control_plane_vip: "" };
  const { pod_network, control_plane_vip } = applied ?? (isBeingCreated ? ({} as ValueMap) : unrecorded);
  const settings = {
    kube_version: cluster.version,
    cluster_name: textAt(configurations.cluster, "clusterName"),
    pod_subnet: textAt(configurations.cluster, "networking", "podSubnet"),
    service_subnet: textAt(configurations.cluster, "networking", "serviceSubnet"),
    pod_network,
    control_plane_vip,
    control_plane_vip_router_id: applied?.control_plane_vip_router_id,
  };
  return Object.fromEntries(entriesOf(settings));
}

const CHANGED_BY = {
  kube_version: "upgrade",
  control_plane_vip: "reconfigure",
  control_plane_vip_router_id: "reconfigure",
  control_plane_endpoint: "reconfigure",
} as Readonly<Record<string, string>>;

export const wrongName = (asked: string, actual: string): Problem => ({
  hosts: [],
  message: `cluster_name is "${asked}", but these hosts hold a cluster named "${actual}"`,
  hint: "Check that they are the right hosts. If they are, use that name: it cannot change.",
});

/** Settings that contradict the cluster, so that a node built from them would not fit it. */
export function* contradictions(
  settings: ClusterSettings,
  cluster: ExistingCluster,
  ignored: readonly string[] = [],
): Generator<Problem> {
  const actual = { ...settingsOf(cluster), control_plane_endpoint: withPort(cluster.endpoint) };
  const wanted: ValueMap = {
    ...(settings as ValueMap),
    control_plane_endpoint: wantedEndpoint(settings, cluster),
  };
  for (const [name, value] of entriesOf(actual)) {
    if (wanted[name] === value || ignored.includes(name)) continue;
    if (name === "cluster_name") {
      yield wrongName(settings.cluster_name, toText(value));
      continue;
    }
    const [asked, found] = [wanted[name], value].map((text) => JSON.stringify(text));
    const playbook = CHANGED_BY[name];
    yield {
      hosts: [],
      message: `${name} is ${asked}, but the cluster has ${found}`,
      hint: playbook ? `Set it to that, or change the cluster with ${playbook}.` : "That cannot change.",
    };
  }
}

/** A name that leads to the virtual IP stays the endpoint, even if the inventory no longer repeats it. */
export function wantedEndpoint(settings: ClusterSettings, cluster: ExistingCluster): string {
  const isSameVip = settings.control_plane_vip === cluster.applied?.control_plane_vip;
  const asked = isSameVip && !settings.control_plane_endpoint ? undefined : endpointOf(settings);
  return asked ?? withPort(cluster.endpoint);
}

export const appliedOf = (settings: ClusterSettings, formerEndpoints: readonly string[] = []): Applied => ({
  pod_network: settings.pod_network,
  control_plane_vip: settings.control_plane_vip,
  control_plane_vip_router_id: settings.control_plane_vip_router_id,
  kubeadm_cluster_config: settings.kubeadm_cluster_config as ValueMap,
  kubelet_config: settings.kubelet_config as ValueMap,
  kube_proxy_config: settings.kube_proxy_config as ValueMap,
  former_endpoints: formerEndpoints,
});
