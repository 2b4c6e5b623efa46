// oxlint-disable-next-line no-restricted-imports -- One fixed path, which even a confined run has to compare.
import { readFile } from "node:fs/promises";
import { UnreachableError } from "../../errors.ts";
import type { Shape } from "../../schema/schema.ts";
import { Script, sh } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import { defineModule, TaskFailure, type TaskContext } from "../module.ts";
import { outputText, runOrFail, scriptFailure } from "../remote.ts";
import { questions } from "../system/scripts.ts";
import { CONNECT_TIMEOUT, NotYet, pause, poll, prober, SECONDS, stopwatch } from "./polling.ts";

const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const NOT_REBOOTED = { changed: false, rebooted: false, elapsed: 0 };
const SLEEP_SECONDS = 1;
/** A host that goes down at once never answers the command that asked for it. */
const COMMAND_PATIENCE_SECONDS = 30;

const ARGS = {
  reboot_timeout: {
    ...SECONDS,
    default: 600,
    aliases: ["reboot_timeout_sec"],
    description: "Seconds to wait for the new boot, and as long again for `test_command`.",
  },
  connect_timeout: CONNECT_TIMEOUT,
  pre_reboot_delay: {
    type: "number",
    maximum: SECONDS.maximum,
    default: 0,
    aliases: ["pre_reboot_delay_sec"],
    description: "Seconds before the reboot. Whole minutes go to `shutdown`, which warns the host's users.",
  },
  post_reboot_delay: {
    type: "number",
    maximum: SECONDS.maximum,
    default: 0,
    aliases: ["post_reboot_delay_sec"],
    description: "Seconds between the command and the first look.",
  },
  msg: {
    type: "string",
    default: "Reboot initiated by Keelson",
    description: "What `shutdown` tells users.",
  },
  reboot_command: {
    type: "string",
    pattern: "\\S",
    description: "A program and its arguments, as shell code, in place of `shutdown` or else `reboot`.",
  },
  search_paths: {
    type: "array",
    items: { type: "string" },
    default: ["/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin"],
    description: "The only folders in which the program is looked for.",
  },
  boot_time_command: {
    type: "string",
    default: `cat ${BOOT_ID}`,
    description: "Shell code whose output changes with each boot, and at no other time.",
  },
  test_command: {
    type: "string",
    default: "whoami",
    description: "Shell code that succeeds once the host is ready.",
  },
} as const;

type Args = Shape<typeof ARGS>;

/** The programs that may reboot the host, best first, and the arguments that the user gave. */
function programsOf({ reboot_command }: Args) {
  const [, name, rest = ""] = /^\s*(\S+)([^]*)/.exec(reboot_command ?? "") ?? [];
  return { names: name ? [name] : ["shutdown", "reboot"], rest };
}

const bootQuestion = ({ boot_time_command }: Args) => sh`(eval ${boot_time_command})`;

const refusal = () =>
  new TaskFailure("reboot will not restart the machine that Keelson runs on", NOT_REBOOTED, {
    hint: "Run the playbook from another machine.",
  });

/** Finds out which boot this is, and the path of the program that ends it. */
async function observe(args: Args, task: TaskContext) {
  if (task.isLocal()) throw refusal();
  const { names } = programsOf(args);
  const paths = names.flatMap((name) =>
    name.startsWith("/") ? name : args.search_paths.map((folder) => `${folder}/${name}`),
  );
  const survey = questions({
    kernel: sh`cat ${BOOT_ID} 2>/dev/null || :`,
    boot: bootQuestion(args),
    program: sh`for path in ${paths}; do [ -f "$path" ] && printf %s "$path" && break; done; :`,
  });
  const output = await runOrFail(task.host, "tell which boot this is", survey.script);
  const { kernel, boot, program } = survey.answers(output);
  // SSH can lead back here too.
  if (kernel === (await readFile(BOOT_ID, "utf8").catch(() => undefined))) throw refusal();
  if (boot.trim() === "") throw new TaskFailure("boot_time_command printed nothing", NOT_REBOOTED);
  if (!program) throw new TaskFailure(`Found no program to reboot with at ${paths.join(", ")}`, NOT_REBOOTED);
  return { boot: boot.trim(), program };
}

/** The command, and how much of the delay it takes upon itself. */
function commandOf(args: Args, program: string): { script: Script; scheduledSeconds: number } {
  if (args.reboot_command || !program.endsWith("/shutdown")) {
    return { script: sh`${program}${Script.raw(programsOf(args).rest)}`, scheduledSeconds: 0 };
  }
  const minutes = Math.floor(Math.max(0, args.pre_reboot_delay) / 60);
  // Wrappers such as molly-guard give `--` a meaning of their own, so a space keeps the text from being an option.
  const message = args.msg.replace(/^-/, " -");
  return { script: sh`${program} -r ${`+${minutes}`} ${message}`, scheduledSeconds: minutes * 60 };
}

async function requestReboot({ host }: TaskContext, script: Script, timeoutSeconds: number): Promise<void> {
  const patienceSeconds = Math.min(COMMAND_PATIENCE_SECONDS, Math.max(1, timeoutSeconds));
  try {
    const outcome = await host.run(script, { foreign: true, patienceSeconds });
    // The shutdown may kill the command that asked for it.
    if (outcome.status === 0 || outcome.status > 128) return;
    const { message, result } = scriptFailure("reboot the host", outcome);
    const hint = "Rebooting takes root: does the task have 'become: true'?";
    throw new TaskFailure(message, { ...result, ...NOT_REBOOTED }, { hint });
  } catch (error) {
    if (!(error instanceof UnreachableError)) throw error;
  }
}

function awaitNewBoot(args: Args, task: TaskContext, oldBoot: string, timeoutSeconds: number) {
  const probe = prober(task, args.connect_timeout);
  const polling = { timeoutSeconds, sleepSeconds: SLEEP_SECONDS, progress: "Waiting for the host to reboot" };
  return poll(task, polling, async () => {
    const { status, stdout } = await probe(bootQuestion(args));
    const boot = stdout.toString().trim();
    if (status !== 0 || boot === "") throw new NotYet("boot_time_command gave no answer");
    if (boot === oldBoot) throw new NotYet("It is still in the same boot");
  });
}

function awaitReadiness({ test_command, reboot_timeout }: Args, task: TaskContext) {
  const progress = "Waiting for test_command to succeed";
  return poll(
    task,
    { timeoutSeconds: reboot_timeout, sleepSeconds: SLEEP_SECONDS, progress },
    async (signal) => {
      const { status, stderr } = await task.host.run(Script.raw(test_command), { foreign: true, signal });
      if (status !== 0) throw new NotYet(`It ended with status ${status}. ${outputText(stderr)}`.trim());
    },
  );
}

async function restart(args: Args, task: TaskContext, oldBoot: string, program: string): Promise<ValueMap> {
  const { reboot_timeout: timeout } = args;
  const { script, scheduledSeconds } = commandOf(args, program);
  await pause(task, Math.max(0, args.pre_reboot_delay - scheduledSeconds));
  await requestReboot(task, script, timeout);
  const elapsed = stopwatch();
  const timedOut = (goal: string, reason: string) => ({
    failed: true,
    msg: `Timed out after ${timeout} s waiting for ${goal}. ${reason}`,
    elapsed: Math.floor(elapsed()),
  });
  await pause(task, Math.max(0, args.post_reboot_delay));
  const notBooted = await awaitNewBoot(args, task, oldBoot, scheduledSeconds + timeout);
  if (notBooted) return { ...timedOut("the host to reboot", notBooted), rebooted: false };
  const notReady = await awaitReadiness(args, task);
  return notReady ? timedOut("test_command", notReady) : { elapsed: Math.floor(elapsed()) };
}

export const reboot = defineModule({
  name: "reboot",
  summary: "Reboots the host, and waits until it is in a new boot and runs commands.",
  args: ARGS,
  async plan(args, task) {
    const { boot, program } = await observe(args, task);
    return {
      result: { rebooted: true, elapsed: 0 },
      change: { apply: () => restart(args, task, boot, program) },
    };
  },
});
