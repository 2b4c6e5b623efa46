// The names of what the controller creates and writes. Each follows from its purpose, so nothing is made twice.
import { createHash } from "node:crypto";
import { withSortedKeys, type Value } from "../engine/values.ts";
import { GROUP } from "./resources/schema.ts";
import type { KubeObject } from "./runtime/objects.ts";

export const FINALIZER = `${GROUP}/cleanup`;
export const RETRY_ANNOTATION = `${GROUP}/retry`;
export const FORCE_ANNOTATION = `${GROUP}/force-delete`;
/** `delete_node` goes ahead although the host does not answer. */
export const DEAD_ANNOTATION = `${GROUP}/presumed-dead`;
export const DELETE_FIRST_ANNOTATION = `${GROUP}/delete-first`;
export const REPLACE_ANNOTATION = `${GROUP}/replace`;
/** When a pool gave one of its machines leave to upgrade or reconfigure. */
export const TURN_ANNOTATION = `${GROUP}/turn`;
export const POOL_LABEL = `${GROUP}/pool`;
export const CLUSTER_LABEL = `${GROUP}/cluster`;
export const MACHINE_LABEL = `${GROUP}/machine`;
export const PLAYBOOK_LABEL = `${GROUP}/playbook`;
/** Says what one of our Secrets or ConfigMaps is for. The controller overwrites none without it. */
export const CONTENT_LABEL = `${GROUP}/content`;

const MAX_LABEL_LENGTH = 63;
const MAX_NAME_LENGTH = 253;

/** Identifies JSON values, whatever the order of their keys. */
export const digestOf = (...values: readonly unknown[]): string =>
  createHash("sha256")
    .update(JSON.stringify(withSortedKeys(values as Value)))
    .digest("hex")
    .slice(0, 16);

/** `base` and `suffix` joined. Where that is too long, a digest stands for the end of `base`. */
export function nameFrom(base: string, suffix: string, limit = MAX_NAME_LENGTH): string {
  if (base.length + suffix.length <= limit) return base + suffix;
  const tail = `-${digestOf(base).slice(0, 8)}${suffix}`;
  return base.slice(0, limit - tail.length).replace(/[-.]+$/, "") + tail;
}

export const labelFrom = (base: string, suffix = ""): string => nameFrom(base, suffix, MAX_LABEL_LENGTH);

export const isAnnotated = ({ metadata }: KubeObject, name: string): boolean =>
  metadata.annotations?.[name] === "true";
