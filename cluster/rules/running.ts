import type { ValueMap } from "../../engine/values.ts";
import { withPort } from "../config/kubeadm.ts";
import { textAt } from "../config/overrides.ts";
import type { Problem } from "../problems.ts";
import type { ClusterSettings } from "../settings.ts";

export interface RunningCluster {
  readonly configuration: ValueMap;
  readonly endpoint: string;
  readonly hasBuiltinNetwork: boolean;
}

/** Settings that contradict the running cluster, so that a node built from them would not fit it. */
export function* contradictions(settings: ClusterSettings, running: RunningCluster): Generator<Problem> {
  const { configuration, endpoint, hasBuiltinNetwork } = running;
  const pairs = {
    kube_version: [settings.kube_version, textAt(configuration, "kubernetesVersion")?.replace(/^v/, "")],
    service_subnet: [settings.service_subnet, textAt(configuration, "networking", "serviceSubnet")],
    pod_subnet: [settings.pod_subnet, textAt(configuration, "networking", "podSubnet")],
    pod_network: [settings.pod_network, hasBuiltinNetwork ? "builtin" : "none"],
    control_plane_endpoint: [withPort(settings.control_plane_endpoint ?? endpoint), withPort(endpoint)],
  };
  for (const [name, [wanted, actual]] of Object.entries(pairs)) {
    if (actual === undefined || wanted === actual) continue;
    const hint = `add_node does not change that: set ${name} to "${actual}".`;
    yield { hosts: [], message: `${name} is ${wanted}, but the running cluster has ${actual}`, hint };
  }
}
