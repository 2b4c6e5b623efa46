import { KeelsonError } from "../../errors.ts";
import { memo } from "../../memo.ts";
import { Turns } from "../../transport/waiting.ts";
import type { ValueMap } from "../../values.ts";
import type { Plan } from "../module.ts";
import { contentDiffs, NOTHING } from "./diff.ts";
import { decodeLossless, encodeLossless } from "./lossless-text.ts";
import { contentsOf, MAX_CONTENTS_BYTES, observePath, type Observed, type Probe } from "./observe-path.ts";
import type { FileTask } from "./plan-file.ts";
import { attributeChange, ConcurrentChange, uploadOf, writeFile, type WriteOptions } from "./write-file.ts";

export interface Edited {
  readonly text: string;
  /** Fields for the task's result, such as `msg`. */
  readonly result?: ValueMap;
}

export interface EditRequest extends WriteOptions {
  /** Links are followed. */
  readonly path: string;
  /** With "create" and "ignore", `edit` is given empty text. The default is "fail". */
  readonly ifMissing?: "create" | "ignore" | "fail";
  /** Show `edit` the carriage returns of a CRLF file. Otherwise it sees, and writes, plain line feeds. */
  readonly showsCarriageReturns?: boolean;
  /** It must be pure: it is called again if someone else changes the file first. */
  edit(text: string): Edited;
}

const BYTE_ORDER_MARK = "\ufeff";

function editBytes(before: Buffer, request: EditRequest): Edited & { bytes: Buffer } {
  const whole = decodeLossless(before);
  const mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const isCrlf = !request.showsCarriageReturns && whole.includes("\r\n") && !/(?<!\r)\n|\r\r\n/.test(whole);
  const body = whole.slice(mark.length);
  const text = isCrlf ? body.replaceAll("\r\n", "\n") : body;
  const edited = request.edit(text);
  if (edited.text === text) return { ...edited, bytes: before };
  return {
    ...edited,
    bytes: encodeLossless(mark + (isCrlf ? edited.text.replace(/\r?\n/g, "\r\n") : edited.text)),
  };
}

/** The probe whose answer `decideEdit` needs. */
export const editProbe = (path: string): Probe => ({ path, follow: true, contentsUpTo: MAX_CONTENTS_BYTES });

/** One attempt, whose `apply` throws ConcurrentChange if it comes too late. */
function attempt({ host, wantsDiff }: FileTask, request: EditRequest, observed: Observed): Plan {
  const { path, status } = observed;
  const { ifMissing = "fail" } = request;
  if (!status && ifMissing === "fail") throw new KeelsonError(`${path} does not exist`);
  const before = status ? contentsOf(observed) : NOTHING;
  const { bytes, result } = editBytes(before, request);
  const attributes = attributeChange(host, observed, request.attributes);
  if (status ? bytes.equals(before) : ifMissing === "ignore") return { result, change: attributes };
  return {
    result,
    change: {
      diffs: wantsDiff ? [...contentDiffs(path, before, bytes), ...(attributes?.diffs ?? [])] : [],
      apply: () => writeFile(host, observed, uploadOf(bytes), { folders: {}, ...request, ifUnchanged: true }),
    },
  };
}

const MAX_ATTEMPTS = 50;

/** Edits that lost a race try again one at a time, or N of them would take N² attempts. */
const retries = new Map<string, Turns>();

async function retry(planAgain: () => Promise<Plan>): Promise<ValueMap> {
  for (let attempts = 1; ; attempts++) {
    const { result, change } = await planAgain();
    try {
      return { ...result, ...(await change?.apply()), changed: change !== undefined };
    } catch (error) {
      if (!(error instanceof ConcurrentChange) || attempts === MAX_ATTEMPTS) throw error;
    }
  }
}

/** A plan whose change is planned again if it throws ConcurrentChange. `key` names what the edits compete for. */
export function withRetries(key: string, { result, change }: Plan, planAgain: () => Promise<Plan>): Plan {
  if (!change) return { result };
  const apply = () =>
    change.apply().catch((error: unknown) => {
      if (!(error instanceof ConcurrentChange)) throw error;
      return memo(retries, key, () => new Turns()).take(() => retry(planAgain));
    });
  return { result, change: { ...change, apply } };
}

/** The deciding half of `planEdit`, for a module that observes other things in the same round trip. */
export function decideEdit(task: FileTask, request: EditRequest, observed: Observed): Plan {
  const planAgain = async () => attempt(task, request, await observePath(task.host, editProbe(request.path)));
  return withRetries(observed.path, attempt(task, request, observed), planAgain);
}

/** Plans "edit this file's text with this function". Bytes that are not UTF-8 and others' edits survive. */
export async function planEdit(task: FileTask, request: EditRequest): Promise<Plan> {
  return decideEdit(task, request, await observePath(task.host, editProbe(request.path)));
}
