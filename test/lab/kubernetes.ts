import { condaEnvironment } from "./conda.ts";

export const DEFAULT_VERSION = "1.34.3";

/** A folder with kubeadm, kubelet, kubectl, kube-proxy, the control plane's programs and coredns. */
export function kubernetesPrograms(version = DEFAULT_VERSION) {
  const packages = ["server", "node", "client"].map((part) => `kubernetes-${part}=${version}`);
  return condaEnvironment(`kubernetes-${version}`, [...packages, "coredns"]);
}
