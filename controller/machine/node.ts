// What the controller itself keeps true of a machine's Node.
import { nodePatch } from "../../cluster/api/nodes.ts";
import { OUR_ANNOTATIONS, OUR_LABELS } from "../cluster/sightings.ts";
import type { NodeSighting, Workloads } from "../cluster/workloads.ts";
import type { Hold } from "../hold.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import type { Api } from "../runtime/api.ts";
import type { Node } from "../runtime/kinds.ts";
import { isDeleting } from "../runtime/objects.ts";
import type { View } from "./view.ts";

export const NODE_REFUSED = "NodeNotUpdated";

function annotationChanges(
  { metadata: { annotations: actual = {} } }: Node,
  wanted: Readonly<Record<string, string>>,
) {
  const dropped = (actual[OUR_ANNOTATIONS]?.split(",") ?? []).map((key) => [key, null] as const);
  const all = new Map<string, string | null>([...dropped, ...Object.entries(wanted)]);
  all.set(OUR_ANNOTATIONS, Object.keys(wanted).sort().join() || null);
  return [...all].filter(([key, value]) => (actual[key] ?? null) !== value);
}

/** The merge patch that the Node needs, if any. */
export function patchFor(
  node: Node,
  { labels = {}, annotations = {}, taints = [] }: NonNullable<Machine["spec"]["node"]>,
  providerID: string,
) {
  const { metadata, spec } = nodePatch(node, { labels, annotations: {}, taints }, OUR_LABELS) ?? {};
  const changes = annotationChanges(node, annotations);
  if (!metadata && changes.length === 0 && node.spec?.providerID === providerID) return undefined;
  return {
    metadata: { ...metadata, annotations: { ...metadata?.annotations, ...Object.fromEntries(changes) } },
    spec: { ...spec, providerID },
  };
}

/** A Node's providerID cannot change, so one that it has already is the machine's too. */
export async function syncNode(
  { machine, record, around }: View,
  sighting: NodeSighting,
  api: Api,
  workloads: Workloads,
): Promise<{ machine: Machine; fault?: Hold }> {
  if (!record.node || !around || around.cluster.spec.paused || isDeleting(machine)) return { machine };
  const { cluster } = around;
  const node = sighting.state === "seen" ? sighting.node : undefined;
  const ours = `keelson://${machine.metadata.namespace}/${cluster.spec.inventoryRef.name}/${record.host}`;
  const providerID = node?.spec?.providerID ?? machine.spec.providerID ?? ours;
  const named =
    providerID === machine.spec.providerID
      ? machine
      : await api.update(MACHINE, machine, { spec: { providerID } });
  const patch = node && patchFor(node, machine.spec.node ?? {}, providerID);
  const message = patch && workloads.of(cluster.metadata)?.patchNode(node, patch);
  return { machine: named, fault: message === undefined ? undefined : { reason: NODE_REFUSED, message } };
}
