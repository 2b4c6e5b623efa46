import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError } from "../../engine/errors.ts";
import { defineModule, TaskFailure } from "../../engine/modules/module.ts";
import type { Host } from "../../engine/transport/host.ts";
import { getRaw, kubectl } from "../api/kubectl.ts";
import { isReady, nodePatch, readyCondition, type KubeNode } from "../api/nodes.ts";
import { nodesWithTokens, revokeTokens } from "../api/tokens.ts";
import { textAt } from "../config/overrides.ts";
import type { NodeMetadata } from "../plan.ts";

const POLL_MS = 500;
const PATCH = ["--type=merge", "--patch-file=/dev/stdin"];

async function getNode(host: Host, name: string): Promise<KubeNode | undefined> {
  const path = `/api/v1/nodes?fieldSelector=${encodeURIComponent(`metadata.name=${name}`)}`;
  return (await getRaw<{ items: KubeNode[] }>(host, `read the Node ${name}`, path)).items[0];
}

/** Takes one step towards the Node that is wanted. Returns what is still lacking, if anything. */
async function converge(host: Host, name: string, metadata: NodeMetadata, mustBeReady: boolean) {
  try {
    const node = await getNode(host, name);
    if (!node) return "it has not registered";
    const patch = nodePatch(node, metadata);
    if (patch) await kubectl(host, `label the Node ${name}`, ["patch", "node", name, ...PATCH], patch);
    if (!mustBeReady || isReady(node)) return undefined;
    return readyCondition(node)?.message ?? "it has reported no status";
  } catch (error) {
    // A conflict with a controller, or an API that is briefly away, passes by itself.
    if (error instanceof TaskFailure) return textAt(error.result, "stderr") ?? error.message;
    throw error;
  }
}

export const kubeNode = defineModule({
  name: "kube_node",
  summary: "From a control-plane host: labels and taints a Node, waits for it, and revokes its join tokens.",
  args: {
    name: { type: "string", description: "The Node's name." },
    metadata: {
      type: "object",
      required: ["labels", "annotations", "taints"],
      description:
        "From a node's plan. Labels and taints that an earlier run set, and this lacks, are removed.",
    },
    ready: {
      type: "boolean",
      default: true,
      description: "Whether to wait for Ready, or only for the Node.",
    },
    timeout: { type: "integer", default: 300, description: "Seconds to wait." },
  },
  required: ["name", "metadata"],
  async plan({ name, ready, timeout, ...args }, task) {
    const { host, signal } = task;
    const metadata = args.metadata as NodeMetadata;
    const node = await getNode(host, name);
    const hasToken = (await nodesWithTokens(host))(name);

    async function settle() {
      const deadline = performance.now() + timeout * 1000;
      for (let lack; (lack = await converge(host, name, metadata, ready));) {
        if (performance.now() > deadline) {
          throw new KeelsonError(`The Node ${name} is not ready after ${timeout} s: ${lack}`, {
            hint: "See `journalctl -u kubelet -u keelson-pod-network` on it. A deleted Node returns when its kubelet restarts.",
          });
        }
        task.progress(`Waiting for ${name}: ${lack}`);
        await sleep(POLL_MS, undefined, { signal });
      }
    }
    async function apply() {
      if (hasToken) await revokeTokens(host, { nodeName: name });
      await settle();
    }

    if (!node || hasToken || nodePatch(node, metadata)) return { change: { apply } };
    // Waiting changes nothing.
    if (ready && !isReady(node) && !task.checkMode) await settle();
    return {};
  },
});
