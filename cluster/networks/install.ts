import { createHash } from "node:crypto";
import { KeelsonError } from "../../engine/errors.ts";
import type { TaskContext } from "../../engine/modules/module.ts";
import { readArtifact } from "../artifacts/cache.ts";
import { anyHost } from "../host/any-host.ts";
import type { LocalFile } from "../plan.ts";
import { applyManifests } from "./apply.ts";
import { ciliumValues, fitCalico, fitFlannel } from "./fit.ts";
import { renderChart } from "./helm.ts";
import { parseManifests, type Manifest } from "./manifests.ts";

/** A network to put into the cluster: `kube_cluster.network`. */
export type Network = {
  readonly name: string;
  /** Manifests, or a chart and then Helm. */
  readonly files: readonly LocalFile[];
  readonly pod_subnet: string;
  readonly kubernetes: string;
  readonly offline: boolean;
  /** Helm is for the architecture of the first. */
  readonly via: readonly string[];
};

export const sha256Of = (data: string | Buffer): string => createHash("sha256").update(data).digest("hex");

function manifestsIn(file: LocalFile): Manifest[] {
  const { path, sha256 } = file;
  const bytes = readArtifact(file);
  if (sha256Of(bytes) === sha256) return parseManifests(new TextDecoder().decode(bytes), path);
  throw new KeelsonError(`${path} has changed since preflight`, { hint: "Run the playbook again." });
}

async function manifestsOf(network: Network, task: TaskContext): Promise<Manifest[]> {
  const { name, files, pod_subnet, kubernetes, via } = network;
  if (name === "cilium") {
    const [[chart, helm], [host]] = [files, via];
    if (!chart || !helm || !host) throw new KeelsonError("cilium needs its chart, Helm and a control plane");
    const release = { name, chart, helm, kubernetes, values: ciliumValues(network) };
    return parseManifests(await renderChart(task.hostNamed(host), release), "Cilium's chart");
  }
  const manifests = files.flatMap(manifestsIn);
  if (name === "flannel") return fitFlannel(manifests, pod_subnet);
  return name === "calico" ? fitCalico(manifests, pod_subnet) : manifests;
}

export async function installNetwork(network: Network, task: TaskContext, timeout: number): Promise<void> {
  await applyManifests(anyHost(task, network.via), await manifestsOf(network, task), task, timeout);
}
