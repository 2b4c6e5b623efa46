import { join } from "node:path";
import { cached } from "./cache.ts";
import { run } from "./commands.ts";

export const DEFAULT_VERSION = "1.34.3";

/** A folder with kubeadm, kubelet, kubectl, kube-proxy, the control plane's programs and coredns. */
export async function kubernetesPrograms(version = DEFAULT_VERSION) {
  const packages = [
    ...["server", "node", "client"].map((part) => `kubernetes-${part}=${version}`),
    "coredns",
  ];
  const prefix = await cached(`kubernetes-${version}`, packages, (folder) =>
    run([
      "micromamba",
      "create",
      "--yes",
      "--prefix",
      join(folder, "env"),
      "--channel",
      "conda-forge",
      ...packages,
    ]),
  );
  return join(prefix, "env/bin");
}
