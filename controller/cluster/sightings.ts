// What we keep of a managed cluster's objects. Its server is a tenant's, so nothing is taken on trust.
import { textAt, valueAt } from "../../cluster/config/overrides.ts";
import { isList, type Value } from "../../engine/values.ts";
import { GROUP } from "../resources/schema.ts";
import type { Node, Pod } from "../runtime/kinds.ts";
import type { KubeObject, Metadata } from "../runtime/objects.ts";

/** Annotations of a Node that list what came from its machine's `spec.node`, so that only that is ever removed. */
export const OUR_LABELS = `${GROUP}/machine-labels-v1`;
export const OUR_ANNOTATIONS = `${GROUP}/machine-annotations-v1`;

const MAX_ITEMS = 200;
const MAX_LENGTH = { text: 512, annotation: 4096, list: 65_536 };

const textIn = (root: unknown, path: readonly string[], length = MAX_LENGTH.text) => {
  const value = valueAt(root, ...path);
  return typeof value === "string" ? value.slice(0, length) : undefined;
};
const text = (root: unknown, ...path: string[]) => textIn(root, path) ?? "";

function items(root: unknown, ...path: string[]): readonly Value[] {
  const list = valueAt(root, ...path);
  return isList(list) ? list.slice(0, MAX_ITEMS) : [];
}

const identityOf = ({ metadata }: KubeObject): Metadata => ({
  name: text(metadata, "name"),
  namespace: text(metadata, "namespace"),
  uid: text(metadata, "uid"),
  resourceVersion: text(metadata, "resourceVersion"),
  creationTimestamp: "",
});

function ourMetadata({ metadata }: Node) {
  const picked = (map: string, keys: readonly string[], length?: number) =>
    Object.fromEntries(
      keys.slice(0, MAX_ITEMS).flatMap((key) => {
        const value = textIn(metadata, [map, key], length);
        return value === undefined ? [] : [[key, value] as const];
      }),
    );
  const lists = picked("annotations", [OUR_LABELS, OUR_ANNOTATIONS], MAX_LENGTH.list);
  const listed = (list: string) => lists[list]?.split(",") ?? [];
  return {
    labels: picked("labels", listed(OUR_LABELS)),
    annotations: { ...picked("annotations", listed(OUR_ANNOTATIONS), MAX_LENGTH.annotation), ...lists },
  };
}

/** With no heartbeats. Taints stay whole, because a patch replaces the list. */
export const trimmedNode = (node: Node): Node => ({
  metadata: { ...identityOf(node), ...ourMetadata(node) },
  spec: {
    providerID: text(node, "spec", "providerID") || undefined,
    taints: items(node, "spec", "taints").map((taint) => ({
      key: text(taint, "key"),
      value: textIn(taint, ["value"]),
      effect: text(taint, "effect"),
      timeAdded: textIn(taint, ["timeAdded"]),
    })),
  },
  status: {
    addresses: items(node, "status", "addresses").map((item) => ({
      type: text(item, "type"),
      address: text(item, "address"),
    })),
    conditions: items(node, "status", "conditions").map((item) => ({
      type: text(item, "type"),
      status: text(item, "status"),
      message: text(item, "message"),
    })),
    nodeInfo: { kubeletVersion: text(node, "status", "nodeInfo", "kubeletVersion") },
  },
});

/** A static pod's name says which component it is, and on which Node. */
export function trimmedPod(pod: Pod): Pod {
  const isReady = items(pod, "status", "conditions").some(
    (item) => text(item, "type") === "Ready" && text(item, "status") === "True",
  );
  return { metadata: identityOf(pod), spec: {}, status: { isReady } };
}

/** Whether a PersistentVolume is tied to this one Node. Storage drivers name it under keys of their own. */
export const isLocalTo = (volume: KubeObject, nodeName: string): boolean =>
  items(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms")
    .flatMap((term) => [...items(term, "matchExpressions"), ...items(term, "matchFields")])
    .some((match) => textAt(match, "operator") === "In" && items(match, "values").includes(nodeName));
