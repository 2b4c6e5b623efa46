// Downloads for any module: to a file on the host for as long as a plan needs it, or into memory.
import { KeelsonError } from "../../errors.ts";
import type { Host } from "../../transport/host.ts";
import { sh } from "../../transport/script.ts";
import { MAX_DIFF_BYTES } from "../files/diff.ts";
import { observePath, type Observed } from "../files/observe-path.ts";
import { decideFile, destinationProbe, type FileRequest, type FileTask } from "../files/plan-file.ts";
import { TaskFailure, type Plan, type TaskContext } from "../module.ts";
import { describeHead, suggestedName } from "./answer.ts";
import { discard, exchange, type Answer, type Kept } from "./exchange.ts";
import { requestFor, type Headers, type Request } from "./request.ts";

export function downloadFailure({ url }: Request, answer: Answer): TaskFailure {
  const response = describeHead(answer);
  const message = `Could not download ${url.href}: ${answer.status < 0 ? answer.reason : response}`;
  return new TaskFailure(message, { url: url.href, status_code: answer.status, response });
}

export function bodyOf({ body, size, url }: Answer): Buffer {
  if (body || size === 0) return body ?? Buffer.alloc(0);
  throw new KeelsonError(`The answer from ${url.href} is larger than 64 MiB`);
}

export async function downloadBytes(host: Host, request: Request): Promise<Buffer> {
  const answer = await exchange(host, request, { read: "always" });
  if (answer.status !== 200) throw downloadFailure(request, answer);
  return bodyOf(answer);
}

/** Plans with a body that is on the host, and removes it as soon as the plan has no more use for it. */
export async function planWithKept(task: FileTask, kept: Kept, decide: () => Promise<Plan>): Promise<Plan> {
  // If the link is lost, the first error is the one to report.
  const remove = () => discard(task.host, kept).catch(() => {});
  let plan: Plan | undefined;
  try {
    plan = await decide();
  } finally {
    if (!plan?.change || task.checkMode) await remove();
  }
  const { change } = plan;
  return { ...plan, change: change && { ...change, apply: () => change.apply().finally(remove) } };
}

/** Plans with the path of a private copy of what `url` holds. */
export async function planWithDownload(
  task: TaskContext,
  url: string,
  { name, checksCertificate = true }: { readonly name?: string; readonly checksCertificate?: boolean },
  decide: (path: string, shownUrl: string) => Promise<Plan>,
): Promise<Plan> {
  const request = { ...requestFor(url, task), timeout: 30, checksCertificate };
  task.progress(`Downloading ${request.url.href}`);
  const answer = await exchange(task.host, request, { keep: { statuses: [200], name } });
  const { kept } = answer;
  if (!kept) throw downloadFailure(request, answer);
  return planWithKept(task, kept, () => decide(kept.path, request.url.href));
}

/** Lets the server answer "304 Not Modified" for a file that is there, unless `force` wants a fresh copy. */
export function cacheHeadersFor(file: Observed | undefined, force: boolean): Headers {
  if (force) return { "Cache-Control": "no-cache" };
  if (file?.status?.type !== "file") return {};
  return { "If-Modified-Since": new Date(file.status.modified.seconds * 1000).toUTCString() };
}

/** A trailing slash keeps a missing directory from being taken for the file. */
export const placeFor = (dest: string, name: string) =>
  dest.endsWith("/") ? { path: dest + name } : { path: dest, nameInside: name };

/** Plans to put a kept body at `dest`, which may be a directory. */
export async function planSaving(
  task: FileTask,
  dest: FileRequest,
  answer: Answer,
  kept: Kept,
): Promise<Plan> {
  const request = { ...dest, ...placeFor(dest.path, suggestedName(answer)) };
  const probe = destinationProbe(task, request, answer.size);
  const itself = await observePath(task.host, probe);
  // As in Ansible, a link stays if it leads to the same contents, and is otherwise replaced.
  const target = itself.linkTarget ? await observePath(task.host, { ...probe, follow: true }) : undefined;
  const observed = target?.checksum === kept.sha1 ? target : itself;
  return decideFile(task, request, observed, {
    checksum: () => kept.sha1,
    source: () => ({ command: sh`cat ${kept.path}`, size: answer.size }),
    bytes: () => answer.body,
  });
}

export const READ_FOR_DIFF = { upTo: MAX_DIFF_BYTES };

export const secondsSince = (start: number): number => Math.floor((performance.now() - start) / 1000);
