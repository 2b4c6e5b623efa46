import { setTimeout } from "node:timers/promises";
import { KeelsonError } from "../../errors.ts";
import { pythonRegex } from "../../functions/regex.ts";
import type { Shape } from "../../schema/schema.ts";
import type { ValueMap } from "../../values.ts";
import { defineModule, type TaskContext } from "../module.ts";
import { lookAtPath, lookAtPort, type Sighting } from "./probes.ts";

const SECONDS = { type: "number", minimum: 0, maximum: 2_000_000 } as const;

const ARGS = {
  path: { type: "string", minLength: 1, description: "A path on the host to wait for." },
  port: { type: "integer", minimum: 1, maximum: 65535, description: "A TCP port to wait for." },
  host: {
    type: "string",
    default: "127.0.0.1",
    pattern: "^[\\w:][\\w.:%-]*$",
    description: "The name or address that has the port, as the host sees it.",
  },
  state: {
    type: "string",
    enum: ["started", "present", "stopped", "absent"],
    default: "started",
    description:
      "`started` and `present` wait for it to appear; `stopped` and `absent` for it to go. Ansible's `drained` is not supported.",
  },
  search_regex: {
    type: "string",
    description: "A pattern that the file, or what the server sends, must match.",
  },
  timeout: {
    ...SECONDS,
    default: 300,
    description: "Seconds until the task fails. Without a path or port, the task just waits this long.",
  },
  connect_timeout: { ...SECONDS, default: 5, description: "Seconds to give each connection." },
  delay: { ...SECONDS, default: 0, description: "Seconds before the first look." },
  sleep: {
    ...SECONDS,
    description: "Seconds between looks. By default they grow from 0.05 to 1, where Ansible waits 1.",
  },
  msg: { type: "string", description: "The message to fail with." },
} as const;

type Args = Shape<typeof ARGS>;

const wantsGone = ({ state }: Args) => state === "absent" || state === "stopped";

function goalOf(args: Args): string {
  const subject = args.path ?? `${args.host}:${args.port}`;
  if (!args.search_regex)
    return wantsGone(args) ? `${subject} to ${args.path ? "be absent" : "stop"}` : subject;
  return `'${args.search_regex}' ${wantsGone(args) ? "to leave" : "in"} ${subject}`;
}

function look(args: Args, { host }: TaskContext, secondsLeft: number, last: Sighting): Promise<Sighting> {
  const { path, port = 0, search_regex, connect_timeout } = args;
  if (path) return lookAtPath(host, path, Boolean(search_regex));
  // Most servers say it all at once, and then keep the connection open.
  const read = !search_regex ? "nothing" : last ? "everything" : "greeting";
  const seconds = Math.max(1, Math.ceil(Math.min(connect_timeout, secondsLeft)));
  return lookAtPort(host, { address: args.host, port, seconds, read });
}

const matchFields = (match: RegExpExecArray | null | undefined): ValueMap => ({
  match_groups: match?.slice(1).map((group: string | undefined) => group ?? null) ?? [],
  match_groupdict: Object.fromEntries(
    Object.entries<string | undefined>(match?.groups ?? {}).map(([name, text]) => [name, text ?? null]),
  ),
});

async function wait(args: Args, pattern: RegExp | undefined, task: TaskContext): Promise<ValueMap> {
  const { path, port, timeout, delay, sleep } = args;
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  const pause = (seconds: number) => setTimeout(seconds * 1000, undefined, { signal: task.signal });
  const ended = (fields: ValueMap) => ({ changed: false, elapsed: Math.floor(elapsed()), ...fields });

  if (delay > 0) await pause(delay);
  if (!path && !port) return pause(timeout).then(() => ended(matchFields(null)));
  let sighting: Sighting;
  for (let attempt = 0; ; attempt += 1) {
    sighting = await look(args, task, timeout - elapsed(), sighting);
    const match = sighting === undefined ? null : pattern?.exec(sighting);
    if ((match === null) === wantsGone(args)) return ended(matchFields(match));
    if (elapsed() >= timeout) {
      return ended({ failed: true, msg: args.msg ?? `Timeout when waiting for ${goalOf(args)}` });
    }
    if (attempt === 0) task.progress(`Waiting for ${goalOf(args)}`);
    await pause(Math.max(0, Math.min(sleep ?? Math.min(1, 0.05 * 1.5 ** attempt), timeout - elapsed())));
  }
}

export const waitFor = defineModule({
  name: "wait_for",
  summary: "Waits for a path or a TCP port to appear or to go, as seen from the host.",
  args: ARGS,
  plan(args, task) {
    const { path = null, port = null, state, search_regex = null } = args;
    if (path && port) throw new KeelsonError("wait_for takes 'path' or 'port', not both");
    if (path && state === "stopped") {
      throw new KeelsonError("Only a port can be 'stopped'", { hint: "For a path, write 'state: absent'." });
    }
    const pattern = search_regex ? pythonRegex(search_regex, "m") : undefined;
    return {
      result: { state, path, port, search_regex },
      // In check mode, what we wait for may be the work of a task that only pretended.
      change: { unpredictable: true, apply: () => wait(args, pattern, task) },
    };
  },
});
