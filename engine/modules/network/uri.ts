import { KeelsonError } from "../../errors.ts";
import type { Shape } from "../../schema/schema.ts";
import type { Value, ValueMap } from "../../values.ts";
import { attributeArgs, attributesOf } from "../files/attributes.ts";
import { localContents } from "../files/contents.ts";
import { observePath, pathQuery } from "../files/observe-path.ts";
import { ask, NO_QUERY } from "../files/query.ts";
import { flag } from "../flag.ts";
import { defineModule, type TaskContext } from "../module.ts";
import { cookieText, describeHead, headerOf } from "./answer.ts";
import { REQUEST_ARGS, requestOf, timeoutArg } from "./args.ts";
import { BODY_FORMATS, encodeBody, TYPES } from "./body.ts";
import { bodyOf, cacheHeadersFor, planSaving, planWithKept, secondsSince } from "./download.ts";
import { exchange, type Answer } from "./exchange.ts";
import { mergeHeaders, type Request } from "./request.ts";

const URI_ARGS = {
  ...REQUEST_ARGS,
  method: { type: "string", default: "GET", pattern: "^[A-Za-z]+$", description: "The HTTP method." },
  body: { description: "What to send: text, or a map or list in body_format." },
  body_format: {
    type: "string",
    enum: BODY_FORMATS,
    default: "raw",
    description:
      "How to write body. A multipart field is text, or a map of content, filename and mime_type. " +
      "Unlike in Ansible, a file is sent as it is, not in base64, and its type is not guessed.",
  },
  src: { type: "string", description: "One of the project's files, to send in place of body." },
  remote_src: flag("src is on the host."),
  status_code: {
    type: "array",
    items: { type: "integer" },
    default: [200],
    description: "The statuses that mean success. -1 stands for no answer.",
  },
  return_content: flag(
    "Return the answer, of at most 64 MiB, as `content`. JSON is always returned as `json`.",
  ),
  dest: {
    type: "string",
    description:
      "A file or directory on the host to save the answer in. Unlike in Ansible, the task is changed only if the file is, " +
      "and If-Modified-Since is sent only if status_code holds 304.",
  },
  ...attributeArgs,
  follow_redirects: {
    type: ["string", "boolean"],
    enum: ["all", "safe", "urllib2", "none", "yes", "no", true, false],
    default: "safe",
    description:
      "`safe` follows only those of a GET or a HEAD. Unlike in Ansible, one that would take the body to another server is an error.",
  },
  creates: { type: "string", description: "Do nothing if this path exists on the host." },
  removes: { type: "string", description: "Do nothing unless this path exists on the host." },
  force: flag("Ask for a fresh answer, not a cached one."),
  timeout: timeoutArg(30),
  ca_path: { type: "string", description: "A PEM file on the host with the authorities to trust." },
  unix_socket: { type: "string", description: "A socket on the host to connect to. It takes curl." },
} as const;

type UriArgs = Shape<typeof URI_ARGS, ["url"]>;

function redirectsOf({ follow_redirects: given }: UriArgs): Request["redirects"] {
  if (given === true || given === "yes") return "all";
  return given === false || given === "no" ? "none" : given;
}

function uriRequest(args: UriArgs, task: TaskContext): Request {
  const { src, body_format: format } = args;
  const body = (args.body ?? undefined) as Value | undefined;
  if (src && body !== undefined) throw new KeelsonError("uri takes body or src, not both");
  const request = requestOf(args, task);
  const encoded = body === undefined ? undefined : encodeBody(body, format, task);
  const usualType =
    format === "json" || format === "form-urlencoded" ? { "Content-Type": TYPES[format] } : undefined;
  return {
    ...request,
    method: args.method.toUpperCase(),
    // A multipart body's own type holds its boundary, so it overrules the user's.
    headers: mergeHeaders(usualType, request.headers, encoded?.type ? { "Content-Type": encoded.type } : {}),
    body: !src ? encoded?.bytes : args.remote_src ? src : localContents(task.findFile("files", src)).read(),
    redirects: redirectsOf(args),
    authority: args.ca_path,
    socket: args.unix_socket,
  };
}

async function reasonToSkip({ creates, removes }: UriArgs, { host }: TaskContext) {
  if (!creates && !removes) return undefined;
  const look = (path: string | undefined) => (path ? pathQuery({ path, follow: true }) : NO_QUERY);
  const [created, removed] = await ask(host, "look at creates and removes", [look(creates), look(removes)]);
  if (created?.status) return `skipped, since '${creates}' exists`;
  return removed && !removed.status ? `skipped, since '${removes}' does not exist` : undefined;
}

function textOf(answer: Answer): string {
  const [, charset = "utf-8"] = /charset="?([\w-]+)/i.exec(headerOf(answer, "content-type") ?? "") ?? [];
  const body = bodyOf(answer);
  try {
    return new TextDecoder(charset).decode(body);
  } catch {
    return body.toString();
  }
}

function jsonOf(answer: Answer): Value | undefined {
  const isJson = /^[^;]*[/+](json|javascript)\s*(;|$)/i.test(headerOf(answer, "content-type") ?? "");
  try {
    return isJson && answer.body ? (JSON.parse(textOf(answer)) as Value) : undefined;
  } catch {
    return undefined;
  }
}

/** The headers become fields, except those that would speak for the task. */
function headerFields(answer: Answer): ValueMap {
  const fields = Array.from(
    answer.headers.keys(),
    (name) => [name.replaceAll("-", "_"), headerOf(answer, name)] as const,
  );
  const reserved =
    /^(_|ansible_)|^(changed|failed|skipped|unreachable|results|rc|exception|json|content|path)$/;
  return Object.fromEntries(fields.filter(([name]) => !reserved.test(name)));
}

function answerFields(args: UriArgs, request: Request, answer: Answer): ValueMap {
  const { status, url, cookies } = answer;
  const [location, json] = [headerOf(answer, "location"), jsonOf(answer)];
  const failed = !args.status_code.includes(status);
  const complaint = failed ? `Status code was ${status} and not [${args.status_code.join(", ")}]: ` : "";
  return {
    ...headerFields(answer),
    ...(location && { location: URL.parse(location, url.href)?.href ?? location }),
    ...(json !== undefined && { json }),
    ...(args.return_content && { content: textOf(answer) }),
    status,
    url: url.href,
    redirected: url.href !== request.url.href,
    cookies: Object.fromEntries(cookies),
    cookies_string: cookieText(cookies),
    msg: complaint + describeHead(answer),
    failed,
    changed: false,
  };
}

async function send(args: UriArgs, request: Request, task: TaskContext): Promise<ValueMap> {
  const dest = args.dest ? { path: args.dest, attributes: attributesOf(args) } : undefined;
  const file = dest && (await observePath(task.host, dest));
  const start = performance.now();
  // A server's "304 Not Modified" is asked for only where it would count as success.
  const cacheHeaders = cacheHeadersFor(args.status_code.includes(304) ? file : undefined, args.force);
  const answer = await exchange(
    task.host,
    { ...request, cacheHeaders },
    {
      read: args.return_content ? "always" : "json",
      keep: dest && { statuses: args.status_code.filter((status) => status !== 304) },
    },
  );
  const { kept } = answer;
  const fields = () => ({ ...answerFields(args, request, answer), elapsed: secondsSince(start) });
  if (!dest || !kept) return { ...fields(), ...(file && { path: file.path }) };
  const { result, change } = await planWithKept(task, kept, () => planSaving(task, dest, answer, kept));
  const saved = { ...result, ...(await change?.apply()), path: result?.dest };
  return { ...fields(), ...saved, changed: change !== undefined };
}

export const uri = defineModule({
  name: "uri",
  summary: "Has the host make an HTTP request, and returns the answer. Check mode skips it.",
  args: URI_ARGS,
  required: ["url"],
  async plan(args, task) {
    const request = uriRequest(args, task);
    const reason = await reasonToSkip(args, task);
    if (reason) return { result: { stdout: reason } };
    return { change: { unpredictable: true, apply: () => send(args, request, task) } };
  },
});
