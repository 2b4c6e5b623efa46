// A run never drains the Node that it executes on. It stops there, and is run again from another.
import { isReady, type KubeNode } from "../api/nodes.ts";
import type { Taint } from "../plan.ts";
import type { Pod, Toleration } from "./drain.ts";

export const ownPodIn = (pods: readonly Pod[], uid: string | undefined): Pod | undefined =>
  uid === undefined ? undefined : pods.find(({ metadata }) => metadata.uid === uid);

const tolerates = ({ key, operator, value = "", effect }: Toleration, taint: Taint) =>
  (!effect || effect === taint.effect) &&
  (!key || key === taint.key) &&
  (operator === "Exists" || value === (taint.value ?? ""));

const couldTake = (node: KubeNode, { spec: { tolerations = [] } }: Pod) =>
  isReady(node) &&
  !node.spec?.unschedulable &&
  (node.spec?.taints ?? []).every(
    (taint) => taint.effect === "PreferNoSchedule" || tolerations.some((one) => tolerates(one, taint)),
  );

/** Why the run's own pod cannot leave the Node `from`, if it cannot. */
export function handOverProblem(pod: Pod, from: string, nodes: readonly KubeNode[]) {
  if (nodes.some((node) => node.metadata.name !== from && couldTake(node, pod))) return undefined;
  const { namespace, name } = pod.metadata;
  return {
    message: `this run executes on ${from}, in the pod ${namespace}/${name}, and no other Node could take that pod`,
    hint: "It needs one that is Ready, is not cordoned, and has only taints that it tolerates. Or run the playbook from outside the cluster.",
  };
}
