import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { KeelsonError } from "../../../errors.ts";
import type { Shape } from "../../../schema/schema.ts";
import { checkName } from "../../accounts/database.ts";
import { contentDiffs } from "../../files/diff.ts";
import { decodeLossless, encodeLossless } from "../../files/lossless-text.ts";
import { withRetries } from "../../files/plan-edit.ts";
import { defineModule, type Plan, type TaskContext } from "../../module.ts";
import { checkSingleLines, editText, linesOf, type EditLines } from "../lines.ts";
import { declaration, namesIn, scheduleOf, withJob, withVariable } from "./entries.ts";
import { fileTable, userTable } from "./tables.ts";

const TIME = { type: "string", default: "*" } as const;

const ARGS = {
  name: { type: "string", minLength: 1, description: "What identifies the job, or the variable's name." },
  job: {
    type: "string",
    aliases: ["value"],
    description:
      "The command, in which cron reads `%` as a line break unless it is written `\\%`, or the variable's " +
      "value. A line break inside it is an error, where Ansible writes a second line.",
  },
  state: {
    type: "string",
    enum: ["present", "absent"],
    default: "present",
    description: "Add it, or remove it.",
  },
  user: { type: "string", description: "Whose job it is. By default, the task's user's." },
  cron_file: {
    type: "string",
    minLength: 1,
    description:
      "A file to use in place of the user's crontab, relative to /etc/cron.d. It goes with its last line.",
  },
  minute: { ...TIME, description: "0 to 59. Unlike in Ansible, all five times are checked." },
  hour: { ...TIME, description: "0 to 23." },
  day: { ...TIME, aliases: ["dom"], description: "The day of the month, 1 to 31." },
  month: { ...TIME, description: "1 to 12, or a name." },
  weekday: { ...TIME, aliases: ["dow"], description: "0 to 7, of which both ends are Sunday, or a name." },
  special_time: {
    type: "string",
    enum: ["reboot", "yearly", "annually", "monthly", "weekly", "daily", "hourly"],
    description: "Takes the place of the five times.",
  },
  disabled: { type: "boolean", default: false, description: "Keeps the job as a comment." },
  env: {
    type: "boolean",
    default: false,
    description:
      'Manages a variable instead of a job. Unlike in Ansible, a value with `"` in it is put in single ' +
      "quotes, and one with both kinds is refused.",
  },
  insertafter: {
    type: "string",
    description: "The variable that a new one follows. By default it goes first.",
  },
  insertbefore: { type: "string", description: "The variable that a new one precedes." },
  backup: { type: "boolean", default: false, description: "Keeps the old table in /tmp, at `backup_file`." },
} as const;

type Args = Shape<typeof ARGS, ["name"]>;

function editOf(args: Args): EditLines {
  const { name, state, user, cron_file, env, insertafter, insertbefore } = args;
  // YAML's block scalars end with a line break.
  const job = args.job?.replaceAll(/^[\r\n]+|[\r\n]+$/g, "");
  checkSingleLines({ name, job });
  if (user !== undefined) checkName("user", user);
  if (env && !/^[A-Za-z_]\w*$/.test(name))
    throw new KeelsonError(`'${name}' cannot be the name of a variable`);
  if (state === "absent") {
    return (lines) => (env ? withVariable(lines, name, undefined, {}) : withJob(lines, name, undefined));
  }
  if (job === undefined || (!env && job.trim() === ""))
    throw new KeelsonError(`cron needs a 'job' for ${name}`);
  if (insertafter && insertbefore) throw new KeelsonError("Give 'insertafter' or 'insertbefore', not both");
  if (env) {
    const line = declaration(name, job);
    return (lines) => withVariable(lines, name, line, args);
  }
  if (insertafter || insertbefore)
    throw new KeelsonError("'insertafter' and 'insertbefore' need 'env: true'");
  if (cron_file && !user) throw new KeelsonError("A job in a 'cron_file' needs a 'user'");
  const line = `${args.disabled ? "#" : ""}${scheduleOf(args)} ${cron_file ? `${user} ` : ""}${job}`;
  return (lines) => withJob(lines, name, line);
}

function pathOf(cronFile: string, task: TaskContext): string {
  const path = posix.resolve("/etc/cron.d", cronFile);
  if (path === "/etc/crontab") {
    throw new KeelsonError("/etc/crontab belongs to the system", { hint: "Name a file in /etc/cron.d." });
  }
  if (!/^[\w-]+$/.test(posix.basename(path))) {
    task.warn(`Debian's cron ignores ${path}, whose name has more than letters, digits, _ and -`);
  }
  return path;
}

/** One attempt, whose `apply` throws ConcurrentChange if it comes too late. */
async function attempt(
  args: Args,
  edit: EditLines,
  path: string | undefined,
  task: TaskContext,
): Promise<Plan> {
  const table = await (path ? fileTable(task, path) : userTable(task, args.user));
  const before = decodeLossless(table.contents);
  const edited = editText(before, edit);
  // cron ignores a last line that does not end.
  const after = args.state === "present" && !edited.endsWith("\n") ? `${edited}\n` : edited;
  const result = { ...namesIn(linesOf(after)), cron_file: args.cron_file };
  if (after === before) return { result };
  const contents = encodeLossless(after);
  const backup_file = args.backup ? `/tmp/crontab${randomBytes(8).toString("hex")}` : undefined;
  const apply = () => table.replace(contents, backup_file).then(() => ({ backup_file }));
  return { result, change: { diffs: contentDiffs(table.label, table.contents, contents), apply } };
}

export const cron = defineModule({
  name: "cron",
  summary: "Keeps a job or a variable in a crontab.",
  args: ARGS,
  required: ["name"],
  async plan(args, task) {
    const edit = editOf(args);
    const path = args.cron_file && pathOf(args.cron_file, task);
    const plan = () => attempt(args, edit, path, task);
    return withRetries(path ?? "crontab", await plan(), plan);
  },
});
