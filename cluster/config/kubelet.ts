import type { ValueMap } from "../../engine/values.ts";
import { PATCHES } from "../host/paths.ts";
import type { HostFile } from "../plan.ts";
import type { NodeSettings } from "../settings.ts";
import { override } from "./overrides.ts";

/** kubeadm applies this whenever it writes kubelet's configuration, so it survives upgrades. */
export const KUBELET_PATCH = `${PATCHES}/kubeletconfiguration-keelson+merge.json`;
const FLAGS = "/etc/kubernetes/keelson-kubelet.env";
const FLAGS_DROP_IN = "/etc/systemd/system/kubelet.service.d/20-keelson.conf";

/** What a node's kubelet runs with. */
export const kubeletConfigOf = (shared: ValueMap, node: Pick<NodeSettings, "node_kubelet_config">) =>
  override(shared, node.node_kubelet_config);

export const refusesSwap = (shared: ValueMap, node: NodeSettings): boolean =>
  kubeletConfigOf(shared, node).failSwapOn !== false;

/** A packaged kubelet's unit reads KUBELET_EXTRA_ARGS too, so these work on an adopted node. */
export function kubeletFiles({ node_kubelet_config, kubelet_extra_args }: NodeSettings): HostFile[] {
  const flags = Object.entries(kubelet_extra_args).map(([name, value]) => `--${name}=${value}`);
  const patch = { path: KUBELET_PATCH, content: `${JSON.stringify(node_kubelet_config)}\n`, service: "none" };
  const flagFiles = [
    { path: FLAGS, content: `KUBELET_EXTRA_ARGS=${flags.join(" ")}\n`, service: "kubelet" },
    { path: FLAGS_DROP_IN, content: `[Service]\nEnvironmentFile=-${FLAGS}\n`, service: "kubelet" },
  ];
  return [
    ...(Object.keys(node_kubelet_config).length > 0 ? [patch] : []),
    ...(flags.length > 0 ? flagFiles : []),
  ];
}
