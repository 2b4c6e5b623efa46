import { isDeepStrictEqual } from "node:util";
import type { Api } from "./api.ts";
import type { Kind, KubeObject } from "./objects.ts";

const LONGEST_MESSAGE = 2048;

export interface Observation {
  readonly type: string;
  /** Undefined is `Unknown`. */
  readonly status: boolean | undefined;
  readonly reason: string;
  readonly message?: string;
}

export interface Condition {
  readonly type: string;
  readonly status: "True" | "False" | "Unknown";
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration?: number;
  readonly lastTransitionTime: string;
}

export interface Conditioned extends KubeObject {
  readonly status?: { readonly conditions?: readonly Condition[] };
}

/** Now, to the second, as Kubernetes writes it. */
export const timestamp = (): string => new Date().toISOString().replace(/\.\d+/, "");

/** At most `bytes` long in UTF-8, and as the API server will give it back: it replaces half a character. */
export function shortened(message: string, bytes: number): string {
  const whole = Buffer.from(message);
  if (whole.length <= bytes) return whole.toString();
  return `${new TextDecoder().decode(whole.subarray(0, bytes - 3), { stream: true })}...`;
}

export const conditionOf = (object: Conditioned, type: string): Condition | undefined =>
  object.status?.conditions?.find((condition) => condition.type === type);

/** A condition as it was observed, to be written again. */
export const observationOf = ({ type, status, reason, message }: Condition): Observation => ({
  type,
  status: status === "Unknown" ? undefined : status === "True",
  reason,
  message,
});

function conditionFrom(
  object: Conditioned,
  { type, status: holds, reason, message = "" }: Observation,
): Condition {
  const status = holds === undefined ? "Unknown" : holds ? "True" : "False";
  const before = conditionOf(object, type);
  return {
    type,
    status,
    reason,
    message: shortened(message, LONGEST_MESSAGE),
    observedGeneration: object.metadata.generation,
    lastTransitionTime: before?.status === status ? before.lastTransitionTime : timestamp(),
  };
}

/** Replaces the whole status, unless that would change nothing. Conflicts if `object` is out of date. */
export async function writeStatus<Item extends Conditioned>(
  api: Api,
  kind: Kind<Item>,
  object: Item,
  fields: NoInfer<Partial<NonNullable<Item["status"]>>>,
  observations: readonly Observation[],
): Promise<Item> {
  const status = {
    ...fields,
    observedGeneration: object.metadata.generation,
    conditions: observations.map((observation) => conditionFrom(object, observation)),
  };
  const isCurrent = isDeepStrictEqual(JSON.parse(JSON.stringify(status)), object.status);
  return isCurrent ? object : api.replaceStatus(kind, object, status);
}
