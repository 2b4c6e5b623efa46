// The settings last applied to a cluster. They tell a setting that left the inventory from one that others made.
import { KeelsonError } from "../../engine/errors.ts";
import type { ValueMap } from "../../engine/values.ts";

export const RECORD = "keelson-settings";

export type Applied = {
  readonly pod_network: string;
  /** Stands for the `pod_network_manifests` that were last applied. */
  readonly manifests_sha256?: string;
  readonly control_plane_vip: string;
  readonly control_plane_vip_router_id?: number;
  readonly kubeadm_cluster_config: ValueMap;
  readonly kubelet_config: ValueMap;
  readonly kube_proxy_config: ValueMap;
  /** Nodes that still use one of these have yet to be moved. */
  readonly former_endpoints: readonly string[];
  /** kubeadm's last few configurations, newest first. A node that a limit left out still has values from them. */
  readonly former_configurations?: readonly { readonly cluster: ValueMap; readonly kubelet: ValueMap }[];
  /** Set while a reconfigure still owes kube-proxy its restart. */
  readonly restarts_proxy?: boolean;
};

export function recordIn({ format, settings = "{}" }: Record<string, string>): Applied {
  if (format === "1") return JSON.parse(settings) as Applied;
  throw new KeelsonError(
    `The ConfigMap kube-system/${RECORD} has format ${format}, and this Keelson reads 1`,
    {
      hint: "Upgrade Keelson.",
    },
  );
}

export const recordOf = (applied: Applied): ValueMap => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: RECORD, namespace: "kube-system" },
  data: { format: "1", settings: JSON.stringify(applied) },
});
