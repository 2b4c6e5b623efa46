// The Secret through which the controller and a Job's pod talk: a request goes in, and reports come back.
import { gunzipSync, gzipSync } from "node:zlib";
import { KeelsonError } from "../../engine/errors.ts";
import { validate } from "../../engine/schema/validate.ts";
import type { Schema } from "../../engine/schema/schema.ts";
import type { Value } from "../../engine/values.ts";
import { RESULT, STATISTICS } from "../resources/playbook.ts";
import { PROTOCOL_FORMAT, type RunReport, type RunRequest } from "../run/protocol.ts";
import type { Secret } from "../runtime/kinds.ts";
import type { TextMap } from "../runtime/objects.ts";
import { encoded, secretText } from "../stores.ts";

const MAX_REQUEST_KIB = 1000;

const REPORT: Schema = {
  type: "object",
  properties: {
    format: { const: PROTOCOL_FORMAT },
    currentTask: { type: "string" },
    statistics: STATISTICS,
    log: { type: "string" },
    pinnedKeys: { type: "string" },
    reached: { type: "object", additionalProperties: { type: "boolean" } },
    result: RESULT,
    handsOver: { type: "boolean" },
    kubeconfig: { type: "string" },
  },
  required: ["format", "statistics", "log", "pinnedKeys", "reached"],
};

export function requestData(request: RunRequest): TextMap {
  const packed = gzipSync(JSON.stringify(request));
  if (packed.length <= MAX_REQUEST_KIB * 1024) return { request: encoded(packed) };
  throw new KeelsonError(
    `A Job's files, inventory and variables may take at most ${MAX_REQUEST_KIB} KiB, compressed`,
    {
      hint: "Keep the project in git.",
    },
  );
}

/** Undefined once a pod has taken it. */
export function requestIn({ data }: Secret): RunRequest | undefined {
  if (!data?.request) return undefined;
  const request = JSON.parse(gunzipSync(Buffer.from(data.request, "base64")).toString()) as RunRequest;
  if (request.format === PROTOCOL_FORMAT) return request;
  throw new KeelsonError("The request comes from another version of Keelson", {
    hint: "Check the controller's --image.",
  });
}

export const isTaken = ({ data }: Secret): boolean => !data?.request;

export const reportData = (report: RunReport): TextMap => ({ report: encoded(JSON.stringify(report)) });

/** The pod is the tenant's, so what is not a report counts as none. */
export function reportIn(mailbox: Secret): RunReport | undefined {
  try {
    return validate<Schema, RunReport>(
      REPORT,
      JSON.parse(secretText(mailbox, "report")) as Value,
      "A report",
    );
  } catch {
    return undefined;
  }
}
