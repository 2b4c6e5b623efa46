import { isReady, nodePatch } from "../api/nodes.ts";
import { clusterConfiguration, withPort } from "../config/kubeadm.ts";
import { satisfies } from "../config/overrides.ts";
import type { AddNodePlan, LocalFile, NodePlan } from "../plan.ts";
import { problemOf, type Problem } from "../problems.ts";
import { check, nodeOf, type Target } from "./check.ts";
import { installationOf, metadataOf, nodeWarnings, type Cluster } from "./node.ts";
import type { Survey } from "./survey.ts";

export interface Verdict {
  /** Present exactly when there are no problems. */
  readonly plan?: AddNodePlan;
  readonly problems: readonly Problem[];
  readonly warnings: readonly Problem[];
}

function nodePlanOf(host: Target, found: Survey, cluster: Cluster): NodePlan {
  const { action, own, settings } = host;
  const metadata = metadataOf(host, cluster.release);
  const plan = { name: settings.node_name, address: own.address, action, metadata };
  if (action !== "none") return { ...plan, settled: false, install: installationOf(host, cluster) };
  const node = nodeOf(found, host);
  const settled =
    !!node && isReady(node) && !nodePatch(node, metadata) && !found.running?.hasToken(plan.name);
  return { ...plan, settled };
}

function filesOf(nodes: readonly NodePlan[]): LocalFile[] {
  const needed: LocalFile[] = nodes.flatMap(({ install }) =>
    install ? [...Object.values(install.files), ...install.images] : [],
  );
  return [...new Map(needed.map(({ path, sha256, url }) => [path, { path, sha256, url }])).values()];
}

/** What add_node will do, or every reason why it will not. */
export function planAddNode(found: Survey): Verdict {
  const { settings, release, source, running } = found;
  const { targets, problems } = check(found);
  const warnings = [...found.warnings];
  if (!settings || !release || !source) return { problems, warnings };

  const initialiser = targets.find(({ action }) => action === "init");
  const endpoint = withPort(
    running?.endpoint ?? settings.control_plane_endpoint ?? initialiser?.own.address ?? "",
  );
  const configuration = running?.configuration ?? clusterConfiguration(settings, endpoint);
  if (!satisfies(configuration, settings.kubeadm_cluster_config)) {
    const message =
      "kubeadm_cluster_config differs from the running cluster's, and add_node does not change that";
    warnings.push({ hosts: [], message });
  }

  const cluster = { settings, release, source, configuration, endpoint };
  const nodes = new Map<string, NodePlan>();
  for (const host of targets) {
    try {
      nodes.set(host.name, nodePlanOf(host, found, cluster));
      warnings.push(...nodeWarnings(host, cluster));
    } catch (error) {
      problems.push(problemOf(error, [host.name]));
    }
  }
  const coordinator = running?.coordinator ?? initialiser?.name;
  if (problems.length > 0 || coordinator === undefined) return { problems, warnings };

  const plan = {
    cluster: {
      name: settings.cluster_name,
      version: settings.kube_version,
      exists: running !== undefined,
      coordinator,
      endpoint,
      pod_subnet: settings.pod_subnet,
      builtin_network: settings.pod_network === "builtin",
      corefile: settings.coredns_corefile ?? null,
      kubeconfig_path: found.kubeconfig?.path ?? null,
    },
    nodes: Object.fromEntries(nodes),
    files: filesOf([...nodes.values()]),
  };
  return { plan, problems, warnings };
}
