import { parse } from "yaml";
import type { Host } from "../../engine/transport/host.ts";
import type { ValueMap } from "../../engine/values.ts";
import { getRaw, kubectl } from "./kubectl.ts";
import type { KubeNode } from "./nodes.ts";
import { nodesWithTokens } from "./tokens.ts";
import { textAt } from "../config/overrides.ts";

/** A running cluster, as its API describes it. */
export interface ClusterState {
  /** kubeadm's ClusterConfiguration. */
  readonly configuration: ValueMap;
  readonly endpoint: string;
  readonly nodes: readonly KubeNode[];
  /** Whether a Node still has a join token, as after a run that was killed. */
  hasToken(nodeName: string): boolean;
}

const KUBEADM_CONFIG = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config";

export async function observeCluster(host: Host): Promise<ClusterState> {
  const { items } = await getRaw<{ items: KubeNode[] }>(host, "list the Nodes", "/api/v1/nodes");
  const configMap = await getRaw<ValueMap>(host, "read kubeadm's configuration", KUBEADM_CONFIG);
  const configuration = parse(textAt(configMap, "data", "ClusterConfiguration") ?? "{}") as ValueMap;
  const server = () =>
    kubectl(host, "read admin.conf", [
      "config",
      "view",
      "--minify",
      "-o=jsonpath={.clusters[0].cluster.server}",
    ]);
  const endpoint = textAt(configuration, "controlPlaneEndpoint") ?? (await server()).replace("https://", "");
  return { configuration, endpoint, nodes: items, hasToken: await nodesWithTokens(host) };
}
