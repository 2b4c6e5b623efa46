import { defineModule, TaskFailure } from "../../engine/modules/module.ts";
import { getNode } from "../api/cluster.ts";
import { budgetsInTheWay, cordon, cordonedBy, drain, uncordon } from "../api/drain.ts";
import { anyHost } from "../host/any-host.ts";
import { NODE, TIMEOUT } from "./arguments.ts";

const OPERATION = { type: "string", description: "Who cordons. Only the same operation uncordons." } as const;
const OFF = { type: "boolean", default: false } as const;

export const kubeDrain = defineModule({
  name: "kube_drain",
  summary: "Cordons a Node and evicts its pods. If that fails, it lifts its own cordon.",
  args: {
    node: NODE,
    operation: OPERATION,
    timeout: TIMEOUT,
    delete_emptydir_data: { ...OFF, description: "Evict pods that have emptyDir volumes." },
    delete_unmanaged_pods: { ...OFF, description: "Evict pods that no controller would replace." },
    ignore_budgets: { ...OFF, description: "Delete pods whatever their disruption budgets say." },
  },
  required: ["node", "operation"],
  async plan({ node: { name, via }, operation, ...options }, task) {
    const api = anyHost(task, via);
    const node = await getNode(api, name);
    if (!node) return {};

    const apply = async () => {
      await cordon(api, node, operation);
      task.progress(`Draining ${name}`);
      const stderr = await drain(api, name, options);
      if (stderr === undefined) return;
      const budgets = await budgetsInTheWay(api, name);
      const isOurs = !node.spec?.unschedulable || cordonedBy(node) === operation;
      if (isOurs) await uncordon(api, node);
      const cause =
        budgets.length > 0
          ? `: the disruption budget ${budgets.join(", ")} allowed no eviction for ${options.timeout} s`
          : "";
      const remedy =
        budgets.length > 0
          ? "Give that workload more replicas, or add -e drain_ignore_budgets=true."
          : "See also drain_timeout.";
      throw new TaskFailure(
        `Could not drain ${name}${cause}`,
        { stderr },
        { hint: `${isOurs ? "The Node is uncordoned again. " : ""}${remedy}` },
      );
    };
    return { change: { apply } };
  },
});

export const kubeUncordon = defineModule({
  name: "kube_uncordon",
  summary: "Lifts the cordon that `kube_drain` set for the same operation, and no other.",
  args: { node: NODE, operation: OPERATION },
  required: ["node", "operation"],
  async plan({ node: { name, via }, operation }, task) {
    const api = anyHost(task, via);
    const node = await getNode(api, name);
    return node && cordonedBy(node) === operation ? { change: { apply: () => uncordon(api, node) } } : {};
  },
});
