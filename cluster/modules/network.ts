import { defineModule } from "../../engine/modules/module.ts";
import { TEXT, TEXTS, TIMEOUT } from "./arguments.ts";

const FILE = {
  type: "object",
  properties: { path: TEXT, sha256: TEXT },
  required: ["path", "sha256"],
} as const;

export const kubeNetwork = defineModule({
  name: "kube_network",
  summary:
    "Fits a pod network to the cluster and applies it server-side. Preflight decides whether one is due.",
  args: {
    network: {
      type: "object",
      properties: {
        name: TEXT,
        files: { type: "array", items: FILE },
        pod_subnet: TEXT,
        kubernetes: TEXT,
        offline: { type: "boolean" },
        via: TEXTS,
      },
      required: ["name", "files", "pod_subnet", "kubernetes", "offline", "via"],
      description: "From `kube_cluster.network`.",
    },
    timeout: TIMEOUT,
  },
  required: ["network"],
  plan({ network, timeout }, task) {
    async function apply() {
      const { installNetwork } = await import("../networks/install.ts");
      await installNetwork(network, task, timeout);
    }
    return { change: { apply } };
  },
});
