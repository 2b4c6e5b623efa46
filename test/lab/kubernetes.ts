import { cached } from "./cache.ts";
import { condaEnvironment, hasConda } from "./conda.ts";

export const DEFAULT_VERSION = "1.34.3";

/** A folder with kubeadm, kubelet, kubectl, kube-proxy, the control plane's programs and coredns. */
export function kubernetesPrograms(version = DEFAULT_VERSION) {
  if (hasConda) {
    const packages = ["server", "node", "client"].map((part) => `kubernetes-${part}=${version}`);
    return condaEnvironment(`kubernetes-${version}`, [...packages, "coredns"]);
  }
  return cached(`kubernetes-${version}`, "upstream", async (folder) => {
    const { downloadPrograms } = await import("./upstream.ts");
    await downloadPrograms(version, folder);
  });
}
