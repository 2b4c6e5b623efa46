import { KeelsonError } from "../engine/errors.ts";
import { ApiError } from "./runtime/api.ts";

/** Why nothing is being done, as a condition says it. */
export interface Hold {
  readonly reason: string;
  readonly message: string;
  /** When to look again, if no watched object will tell. */
  readonly recheckMs?: number;
}

/** How soon a change to a Secret or ConfigMap is noticed, since those are not watched. */
export const RECHECK_MS = { missing: 3000, present: 30_000 } as const;

/** A fault in what the user supplied. It goes into status, and is looked at again soon. */
export class Held extends KeelsonError implements Hold {
  readonly reason: string;
  readonly recheckMs = RECHECK_MS.missing;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

export const explain = ({ message, hint }: KeelsonError): string =>
  hint ? `${message.replace(/\.$/, "")}. ${hint}` : message;

/** Whether the API understood a request and will not have it, as for a quota or a namespace that is going. */
export const isRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError && [400, 403, 413, 422].includes(error.status);

/** The hold that an error amounts to. Any other error is thrown again. */
export function holdFor(error: unknown): Hold {
  if (error instanceof Held)
    return { reason: error.reason, message: error.message, recheckMs: error.recheckMs };
  if (isRefusal(error)) {
    const reason = error.causes.includes("NamespaceTerminating") ? "NamespaceTerminating" : "Refused";
    return { reason, message: error.message, recheckMs: RECHECK_MS.present };
  }
  if (error instanceof KeelsonError)
    return { reason: "Invalid", message: explain(error), recheckMs: RECHECK_MS.present };
  throw error;
}
