import { KeelsonError } from "../../engine/errors.ts";
import { defineModule, TaskFailure, type TaskContext } from "../../engine/modules/module.ts";
import type { Host } from "../../engine/transport/host.ts";
import { getNode } from "../api/cluster.ts";
import {
  budgetsInTheWay,
  cordon,
  cordonedBy,
  drain,
  handedOverBy,
  noteHandOver,
  podsOn,
  uncordon,
  whereaboutsOf,
  type DrainOptions,
} from "../api/drain.ts";
import { list } from "../api/kubectl.ts";
import type { KubeNode } from "../api/nodes.ts";
import { anyHost } from "../host/any-host.ts";
import { consentProblems, isLeaving, type Pod } from "../rules/drain.ts";
import { handOverProblem, ownPodIn } from "../rules/hand-over.ts";
import { waitUntil } from "../waiting.ts";
import { NODE, TIMEOUT } from "./arguments.ts";

const OPERATION = { type: "string", description: "Who cordons. Only the same operation uncordons." } as const;
const OFF = { type: "boolean", default: false } as const;

/** Takes the place of the drain on the Node that the run's own pod is on. */
async function planHandOver(api: Host, node: KubeNode, pod: Pod, operation: string, task: TaskContext) {
  const { name } = node.metadata;
  const problem = handOverProblem(pod, name, await list<KubeNode>(api, "the Nodes", "/api/v1/nodes"));
  if (problem) throw new KeelsonError(`Could not drain ${name}: ${problem.message}`, { hint: problem.hint });
  async function apply() {
    await cordon(api, node, operation);
    await noteHandOver(api, node, whereaboutsOf(task).runName(operation));
    throw new TaskFailure(
      `This run executes on ${name}, which is now cordoned. It goes on from another node`,
      { hands_over: true },
    );
  }
  return { change: { apply } };
}

/** kubectl wants consent even for a pod that is already being deleted, such as the one that has handed over. */
function awaitLeavingPods(api: Host, name: string, options: DrainOptions, task: TaskContext) {
  const consent = {
    drain_delete_emptydir_data: options.delete_emptydir_data,
    drain_delete_unmanaged_pods: options.delete_unmanaged_pods,
  };
  async function obstacle() {
    const [problem] = consentProblems(name, (await podsOn(api, name)).filter(isLeaving), consent);
    return problem?.message;
  }
  return waitUntil(
    `the deleted pods on ${name} to end`,
    obstacle,
    task,
    options.timeout,
    "See also drain_timeout.",
  );
}

export const kubeDrain = defineModule({
  name: "kube_drain",
  summary:
    "Cordons a Node and evicts its pods. If that fails, it lifts its own cordon. It never evicts the run itself.",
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
    const pods = await podsOn(api, name);
    const ownPod = ownPodIn(pods, whereaboutsOf(task).podUid);
    if (ownPod) return planHandOver(api, node, ownPod, operation, task);

    const apply = async () => {
      if (pods.some(isLeaving)) await awaitLeavingPods(api, name, options, task);
      if (handedOverBy(node)) await noteHandOver(api, node, null);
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
