import { defineModule } from "../../engine/modules/module.ts";
import type { Host } from "../../engine/transport/host.ts";
import { getNode } from "../api/cluster.ts";
import { kubectl, patch } from "../api/kubectl.ts";
import { isReady, nodePatch, readyCondition } from "../api/nodes.ts";
import { nodesWithTokens, revokeTokens } from "../api/tokens.ts";
import type { NodeMetadata } from "../plan.ts";
import { waitUntil } from "../waiting.ts";
import { anyHost } from "../host/any-host.ts";
import { NODE, TIMEOUT } from "./arguments.ts";

/** Takes one step towards the Node that is wanted. Returns what is still lacking, if anything. */
async function converge(api: Host, name: string, metadata: NodeMetadata, mustBeReady: boolean) {
  const node = await getNode(api, name);
  if (!node) return "it has not registered";
  const changes = nodePatch(node, metadata);
  if (changes) await patch(api, `label the Node ${name}`, ["node", name], changes);
  if (!mustBeReady || isReady(node)) return undefined;
  return readyCondition(node)?.message ?? "it has reported no status";
}

export const kubeNode = defineModule({
  name: "kube_node",
  summary: "Labels and taints a Node, waits for it, and revokes its join tokens.",
  args: {
    node: NODE,
    metadata: {
      type: "object",
      required: ["labels", "annotations", "taints"],
      description: "Labels and taints that an earlier run set, and this lacks, are removed.",
    },
    ready: {
      type: "boolean",
      default: true,
      description: "Whether to wait for Ready, or only for the Node.",
    },
    timeout: TIMEOUT,
  },
  required: ["node", "metadata"],
  async plan({ node: { name, via }, ready, timeout, ...args }, task) {
    const api = anyHost(task, via);
    const metadata = args.metadata as NodeMetadata;
    const node = await getNode(api, name);
    const hasToken = (await nodesWithTokens(api))(name);

    const hint = "See `journalctl -u kubelet` on it. A deleted Node returns when its kubelet restarts.";
    const settle = () =>
      waitUntil(`the Node ${name}`, () => converge(api, name, metadata, ready), task, timeout, hint);
    async function apply() {
      if (hasToken) await revokeTokens(api, { nodeName: name });
      await settle();
    }

    if (!node || hasToken || nodePatch(node, metadata)) return { change: { apply } };
    // Waiting changes nothing.
    if (ready && !isReady(node) && !task.checkMode) await settle();
    return {};
  },
});

export const kubeDeleteNode = defineModule({
  name: "kube_delete_node",
  summary: "Deletes a Node object, and revokes its join tokens.",
  args: { node: NODE },
  required: ["node"],
  async plan({ node: { name, via } }, task) {
    const api = anyHost(task, via);
    async function apply() {
      await revokeTokens(api, { nodeName: name });
      await kubectl(api, `delete the Node ${name}`, [
        "delete",
        "node",
        name,
        "--ignore-not-found",
        "--timeout=60s",
      ]);
    }
    // A join that was cut short may have left a token and no Node.
    const isKnown = (await getNode(api, name)) ?? (await nodesWithTokens(api))(name);
    return isKnown ? { change: { apply } } : {};
  },
});
