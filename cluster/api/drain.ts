import type { TaskContext } from "../../engine/modules/module.ts";
import { outputText } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { toText } from "../../engine/values.ts";
import { blockingBudgets, type Budget, type Pod } from "../rules/drain.ts";
import { kubectlScript, list, patch } from "./kubectl.ts";
import type { KubeNode } from "./nodes.ts";

/** Names the operation that cordoned a Node, so that no other cordon is ever lifted. */
const CORDONED_BY = "keelson.dev/cordoned-v1";

export const cordonedBy = (node: KubeNode): string | undefined => node.metadata.annotations?.[CORDONED_BY];

const setCordon = (host: Host, { metadata }: KubeNode, operation: string | null) =>
  patch(host, `${operation ? "cordon" : "uncordon"} ${metadata.name}`, ["node", metadata.name], {
    metadata: { annotations: { [CORDONED_BY]: operation } },
    spec: { unschedulable: operation !== null },
  });

export async function cordon(host: Host, node: KubeNode, operation: string): Promise<void> {
  if (!node.spec?.unschedulable) await setCordon(host, node, operation);
}

export const uncordon = (host: Host, node: KubeNode): Promise<void> => setCordon(host, node, null);

export const asUncordoned = (node: KubeNode): KubeNode => ({
  ...node,
  spec: { taints: node.spec?.taints?.filter(({ key }) => key !== "node.kubernetes.io/unschedulable") },
});

/** Names the run that stopped at a Node in order to move, so that its rerun knows how far it had come. */
const HANDED_OVER = "keelson.dev/handed-over-v1";

export const handedOverBy = (node: KubeNode): string | undefined => node.metadata.annotations?.[HANDED_OVER];

export const noteHandOver = (host: Host, { metadata }: KubeNode, run: string | null): Promise<void> =>
  patch(host, `note the hand-over on ${metadata.name}`, ["node", metadata.name], {
    metadata: { annotations: { [HANDED_OVER]: run } },
  });

/** The pod that the run executes in, if any, and a name for an operation that the run shares with its rerun. */
export function whereaboutsOf({ variables }: Pick<TaskContext, "variables">) {
  const [uid, limit] = [variables.get("keelson_pod_uid"), variables.get("ansible_limit")];
  return {
    podUid: uid ? toText(uid) : undefined,
    runName: (operation: string) => `${operation} -l ${toText(limit ?? "all")}`,
  };
}

export const podsOn = (host: Host, nodeName: string): Promise<Pod[]> =>
  list(host, `the pods on ${nodeName}`, "/api/v1/pods", { fieldSelector: `spec.nodeName=${nodeName}` });

export async function budgetsInTheWay(host: Host, nodeName: string): Promise<string[]> {
  const budgets = list<Budget>(host, "the disruption budgets", "/apis/policy/v1/poddisruptionbudgets");
  return blockingBudgets(...(await Promise.all([podsOn(host, nodeName), budgets])));
}

export interface DrainOptions {
  readonly timeout: number;
  readonly delete_emptydir_data: boolean;
  readonly delete_unmanaged_pods: boolean;
  readonly ignore_budgets: boolean;
}

/** Evicts a cordoned Node's pods and waits for their end. Gives what kubectl said, if that failed. */
export async function drain(
  host: Host,
  nodeName: string,
  options: DrainOptions,
): Promise<string | undefined> {
  const { status, stderr } = await host.run(
    kubectlScript([
      "drain",
      nodeName,
      "--ignore-daemonsets",
      `--timeout=${options.timeout}s`,
      `--delete-emptydir-data=${options.delete_emptydir_data}`,
      `--force=${options.delete_unmanaged_pods}`,
      `--disable-eviction=${options.ignore_budgets}`,
    ]),
  );
  return status === 0 ? undefined : [...new Set(outputText(stderr).split("\n"))].join("\n");
}
