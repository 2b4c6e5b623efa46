// Which pods a drain evicts, as kubectl decides it, and what stands in the way.
import type { Problem } from "../problems.ts";

type TextMap = Readonly<Record<string, string>>;

export interface Toleration {
  readonly key?: string;
  readonly operator?: string;
  readonly value?: string;
  readonly effect?: string;
}

export interface Pod {
  readonly metadata: {
    readonly name: string;
    readonly namespace: string;
    readonly uid?: string;
    readonly deletionTimestamp?: string;
    readonly labels?: TextMap;
    readonly annotations?: TextMap;
    readonly ownerReferences?: readonly { readonly kind: string; readonly controller?: boolean }[];
  };
  readonly spec: {
    readonly volumes?: readonly { readonly emptyDir?: object }[];
    readonly tolerations?: readonly Toleration[];
  };
  readonly status?: { readonly phase?: string };
}

interface Selector {
  readonly matchLabels?: TextMap;
  readonly matchExpressions?: readonly { key: string; operator: string; values?: readonly string[] }[];
}

export interface Budget {
  readonly metadata: { readonly name: string; readonly namespace: string };
  readonly spec?: { readonly selector?: Selector };
  readonly status?: { readonly disruptionsAllowed?: number };
}

const fullName = ({ metadata }: Pod | Budget) => `${metadata.namespace}/${metadata.name}`;
const controllerOf = ({ metadata }: Pod) => metadata.ownerReferences?.find(({ controller }) => controller);

const isAtStake = (pod: Pod) =>
  !["Succeeded", "Failed"].includes(pod.status?.phase ?? "") &&
  pod.metadata.annotations?.["kubernetes.io/config.mirror"] === undefined &&
  controllerOf(pod)?.kind !== "DaemonSet";

/** Someone has deleted it already, so a drain loses nothing of it. */
export const isLeaving = ({ metadata }: Pod): boolean => metadata.deletionTimestamp !== undefined;

export interface Consent {
  readonly drain_delete_emptydir_data: boolean;
  readonly drain_delete_unmanaged_pods: boolean;
}

/** The pods whose eviction would lose something for good. */
export function* consentProblems(host: string, pods: readonly Pod[], consent: Consent): Generator<Problem> {
  const losses = [
    [
      "drain_delete_emptydir_data",
      "the emptyDir data of",
      (pod: Pod) => pod.spec.volumes?.some((v) => v.emptyDir),
    ],
    [
      "drain_delete_unmanaged_pods",
      "pods that no controller would replace:",
      (pod: Pod) => !controllerOf(pod),
    ],
  ] as const;
  for (const [setting, what, isLost] of losses) {
    const lost = pods.filter((pod) => isAtStake(pod) && isLost(pod)).map(fullName);
    if (consent[setting] || lost.length === 0) continue;
    const message = `draining it would delete ${what} ${lost.join(", ")}`;
    yield { hosts: [host], message, hint: `To allow that, add -e ${setting}=true.` };
  }
}

function selects({ matchLabels = {}, matchExpressions = [] }: Selector, labels: TextMap): boolean {
  const holds = ({ key, operator, values }: (typeof matchExpressions)[number]) => {
    const matches = Object.hasOwn(labels, key) && (!values?.length || values.includes(labels[key] ?? ""));
    return matches === (operator === "In" || operator === "Exists");
  };
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(holds)
  );
}

/** The budgets that now forbid an eviction: those with nothing to spare, and any two that cover one pod. */
export function blockingBudgets(pods: readonly Pod[], budgets: readonly Budget[]): string[] {
  const blocking = pods.filter(isAtStake).flatMap(({ metadata: pod }) => {
    const covering = budgets.filter(
      ({ metadata, spec }) =>
        metadata.namespace === pod.namespace && spec?.selector && selects(spec.selector, pod.labels ?? {}),
    );
    return covering.filter(({ status }) => covering.length > 1 || !status?.disruptionsAllowed);
  });
  return [...new Set(blocking.map(fullName))];
}
