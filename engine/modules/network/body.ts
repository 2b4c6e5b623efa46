// uri's body, in each of its formats.
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { KeelsonError } from "../../errors.ts";
import { readFileSync } from "../../files.ts";
import { validate } from "../../schema/validate.ts";
import { entriesOf, isList, isMap, kindOf, toText, type Value } from "../../values.ts";
import { readingLocal } from "../files/contents.ts";
import type { TaskContext } from "../module.ts";
import { checkHeaders } from "./request.ts";

export const BODY_FORMATS = ["raw", "json", "form-urlencoded", "form-multipart"] as const;

function pairOf(item: Value): [string, Value] {
  const [name, value] = isList(item) && item.length === 2 ? item : [];
  if (name === undefined || value === undefined) {
    throw new KeelsonError("A form's body must be a map, or a list of [name, value] pairs");
  }
  return [toText(name), value];
}

function urlEncoded(body: Value): string {
  if (typeof body !== "object") return toText(body);
  const fields = isList(body) ? body.map(pairOf) : entriesOf(body ?? {});
  const pairs = fields.flatMap(([name, values]) =>
    (isList(values) ? values : [values]).flatMap((value): [string, string][] =>
      value === null ? [] : [[name, toText(value)]],
    ),
  );
  return new URLSearchParams(pairs).toString();
}

const text = { type: "string" } as const;
const PART = {
  type: "object",
  properties: { content: text, filename: text, mime_type: text },
  additionalProperties: false,
} as const;

/** As browsers write a name. */
const quoted = (name: string) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;

function partOf(name: string, value: Value, task: Pick<TaskContext, "findFile">): Buffer[] {
  const given = isMap(value) ? value : { content: toText(value) };
  const { content, filename, mime_type } = validate(PART, given, `the part '${name}'`);
  if (content === undefined && !filename)
    throw new KeelsonError(`The part '${name}' needs content or filename`);
  const type = mime_type ?? (filename ? "application/octet-stream" : "text/plain");
  checkHeaders({ "Content-Type": type });
  const file = filename ? `; filename=${quoted(basename(filename))}` : "";
  return [
    Buffer.from(
      `Content-Disposition: form-data; name=${quoted(name)}${file}\r\nContent-Type: ${type.trim()}\r\n\r\n`,
    ),
    content === undefined
      ? readingLocal(task.findFile("files", filename ?? ""), (path) => readFileSync(path))
      : Buffer.from(content),
  ];
}

/** FormData would rewrite the line breaks in a value. */
function multipart(body: Value, task: Pick<TaskContext, "findFile">) {
  if (!isMap(body)) throw new KeelsonError(`A multipart body must be a map, not ${kindOf(body)}`);
  const boundary = randomUUID();
  const parts = entriesOf(body).flatMap(([name, value]) => [
    Buffer.from(`--${boundary}\r\n`),
    ...partOf(name, value, task),
    Buffer.from("\r\n"),
  ]);
  return {
    bytes: Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]),
    type: `multipart/form-data; boundary=${boundary}`,
  };
}

export const TYPES = { json: "application/json", "form-urlencoded": "application/x-www-form-urlencoded" };

export function encodeBody(
  body: Value,
  format: (typeof BODY_FORMATS)[number],
  task: Pick<TaskContext, "findFile">,
): { bytes: Buffer; type?: string } {
  if (format === "form-multipart") return multipart(body, task);
  if (format === "raw" && typeof body === "object") {
    throw new KeelsonError(`A raw body must be text, not ${kindOf(body)}`, { hint: "Set body_format." });
  }
  return { bytes: Buffer.from(format === "form-urlencoded" ? urlEncoded(body) : toText(body)) };
}
