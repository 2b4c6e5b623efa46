import { isDeepStrictEqual } from "node:util";
import type { NodeMetadata, Taint } from "../plan.ts";

type TextMap = Readonly<Record<string, string>>;

/** The parts of a Node object that Keelson reads. */
export interface KubeNode {
  readonly metadata: {
    readonly name: string;
    readonly resourceVersion?: string;
    readonly labels?: TextMap;
    readonly annotations?: TextMap;
  };
  readonly spec?: { readonly taints?: readonly Taint[]; readonly unschedulable?: boolean };
  readonly status?: {
    readonly addresses?: readonly { readonly type: string; readonly address: string }[];
    readonly conditions?: readonly {
      readonly type: string;
      readonly status: string;
      readonly message?: string;
    }[];
    readonly nodeInfo?: {
      readonly machineID?: string;
      readonly bootID?: string;
      readonly kubeletVersion?: string;
    };
  };
}

/** Lists the labels and taints that came from the inventory, so that only those are ever removed. */
const MANAGED = "keelson.dev/managed-v1";

export const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";

export const isControlPlane = ({ metadata }: KubeNode): boolean =>
  metadata.labels?.[CONTROL_PLANE_ROLE] !== undefined;

export const addressOf = (node: KubeNode): string | undefined =>
  node.status?.addresses?.find(({ type }) => type === "InternalIP")?.address;

export const readyCondition = (node: KubeNode) =>
  node.status?.conditions?.find(({ type }) => type === "Ready");

export const isReady = (node: KubeNode): boolean => readyCondition(node)?.status === "True";

/** Reads KEY[=VALUE]:EFFECT, as `kubectl taint` does. */
export function parseTaint(text: string): Taint | undefined {
  const [, key, value, effect] =
    /^([^=:]+)(?:=([^=:]*))?:(NoSchedule|PreferNoSchedule|NoExecute)$/.exec(text) ?? [];
  if (key === undefined || effect === undefined) return undefined;
  return value ? { key, value, effect } : { key, effect };
}

export const taintId = ({ key, effect }: Taint): string => `${key}:${effect}`;

/** The merge patch that gives `node` this metadata, or undefined if it has it. Others' entries stay: the annotation `list` says which are ours. */
export function nodePatch(node: KubeNode, wanted: NodeMetadata, list = MANAGED) {
  const { labels = {}, annotations = {}, resourceVersion } = node.metadata;
  const taints = node.spec?.taints ?? [];
  // A label's key has no colon and a taint's id has one, so they can share a list.
  const managed = [...Object.keys(wanted.labels), ...wanted.taints.map(taintId)].sort();
  const dropped = [
    ...(annotations[list]?.split(",") ?? []),
    ...(wanted.liftedTaints ?? []).map(taintId),
  ].filter((id) => !managed.includes(id));

  const labelChanges = [
    ...Object.entries(wanted.labels).filter(([key, value]) => labels[key] !== value),
    ...dropped.filter((key) => Object.hasOwn(labels, key)).map((key) => [key, null] as const),
  ];
  const annotationChanges: [string, string][] = Object.entries(wanted.annotations).filter(
    ([key]) => annotations[key] === undefined,
  );
  if ((annotations[list] ?? "") !== managed.join()) annotationChanges.push([list, managed.join()]);

  const isSame = (a: Taint, b: Taint) => taintId(a) === taintId(b) && (a.value ?? "") === (b.value ?? "");
  const kept = taints.filter((taint) =>
    managed.includes(taintId(taint))
      ? wanted.taints.some((other) => isSame(taint, other))
      : !dropped.includes(taintId(taint)),
  );
  const newTaints = [
    ...kept,
    ...wanted.taints.filter((taint) => !kept.some((other) => isSame(taint, other))),
  ];
  const taintsChange = !isDeepStrictEqual(newTaints, taints);

  if (labelChanges.length + annotationChanges.length === 0 && !taintsChange) return undefined;
  const metadata = {
    labels: Object.fromEntries(labelChanges),
    annotations: Object.fromEntries(annotationChanges),
  };
  // A patch replaces the whole list of taints, so it must not undo what a controller did since we read it.
  return taintsChange
    ? { metadata: { ...metadata, resourceVersion }, spec: { taints: newTaints } }
    : { metadata };
}
