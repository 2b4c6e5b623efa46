import { KeelsonError } from "../../errors.ts";
import type { Shape } from "../../schema/schema.ts";
import { sh, type Script } from "../../transport/script.ts";
import { pairsOf } from "../facts/survey.ts";
import { defineModule, TaskFailure, type TaskContext } from "../module.ts";
import { runOrFail } from "../remote.ts";
import { questions, runSteps, type Step } from "./scripts.ts";
import { isUnswitchable, verbsFor, type Unit, type Verb } from "./unit.ts";

const ARGS = {
  name: {
    type: "string",
    minLength: 1,
    aliases: ["service", "unit"],
    description:
      "The unit. `.service` is implied. Unlike Ansible's, `service` knows no init system but systemd.",
  },
  state: {
    type: "string",
    enum: ["started", "stopped", "restarted", "reloaded"],
    description: "`restarted` and `reloaded` always act, and start a unit that is stopped.",
  },
  enabled: { type: "boolean", description: "Whether the unit starts at boot." },
  masked: { type: "boolean", description: "Whether the unit is barred from starting at all." },
  daemon_reload: {
    type: "boolean",
    default: false,
    aliases: ["daemon-reload"],
    description: "Has systemd read its unit files first. This does not count as a change.",
  },
  daemon_reexec: {
    type: "boolean",
    default: false,
    aliases: ["daemon-reexec"],
    description: "Has systemd run itself anew first. This does not count as a change.",
  },
  scope: {
    type: "string",
    enum: ["system", "user", "global"],
    default: "system",
    description: "The system's units, the current user's, or those of all users.",
  },
  no_block: { type: "boolean", default: false, description: "Does not wait for the unit to start or stop." },
  force: { type: "boolean", default: false, description: "Replaces links that are in the way." },
} as const;

type Args = Shape<typeof ARGS>;

function check({ name, state, enabled, masked, daemon_reload, daemon_reexec, scope }: Args): void {
  const needsUnit = state !== undefined || enabled !== undefined || masked !== undefined;
  if (needsUnit && name === undefined) throw new KeelsonError("systemd needs the 'name' of a unit");
  if (name === undefined && !daemon_reload && !daemon_reexec) {
    throw new KeelsonError("systemd needs 'name', 'daemon_reload' or 'daemon_reexec'");
  }
  if (name && /[*?[]/.test(name))
    throw new KeelsonError(`'${name}' is a pattern, but systemd takes one unit`);
  if (scope === "global" && (state || daemon_reload || daemon_reexec)) {
    throw new KeelsonError("With 'scope: global', units can only be enabled and masked");
  }
}

function systemctl({ scope }: Args): Script {
  const runtime = scope === "user" ? sh`XDG_RUNTIME_DIR=\${XDG_RUNTIME_DIR:-/run/user/$(id -u)}` : sh``;
  return sh`${runtime} LC_ALL=C systemctl ${`--${scope}`} --no-ask-password`;
}

/** systemd's own UnitFileState can be stale, so we ask the disk, where a link saves a second systemctl. */
function enablementQuestion(name: string, args: Args): Script {
  const ask = sh`${systemctl(args)} is-enabled -- ${name} 2>/dev/null || :`;
  if (args.scope !== "system" || args.masked !== undefined || !args.enabled) return ask;
  const file = /\.(service|socket|timer|target|path|mount)$/.test(name) ? name : `${name}.service`;
  return sh`set -- /etc/systemd/system/*.wants/${file}
    if [ -e "$1" ] && ! [ /etc/systemd/system/${file} -ef /dev/null ]; then echo enabled; else ${ask}; fi`;
}

async function observe(args: Args, { host, checkMode }: TaskContext) {
  const { name, enabled, masked, scope } = args;
  const asked = questions({
    installed: sh`command -v systemctl || { echo "This host has no systemd" >&2; false; }`,
    // What systemd says of a unit is out of date until it has reloaded.
    reload: args.daemon_reload && !checkMode && sh`${systemctl(args)} daemon-reload`,
    reexec: args.daemon_reexec && !checkMode && sh`${systemctl(args)} daemon-reexec`,
    show: name !== undefined && scope !== "global" && sh`${systemctl(args)} show -- ${name}`,
    enablement: name !== undefined && (enabled ?? masked) !== undefined && enablementQuestion(name, args),
  });
  const purpose = name ? `ask systemd about ${name}` : "reload systemd";
  const answers = asked.answers(await runOrFail(host, purpose, asked.script));
  const status = Object.fromEntries(pairsOf(answers.show, "="));
  const onDisk = answers.enablement.trim() || "not-found";
  const unit: Unit = {
    load: status.LoadState ?? (onDisk === "not-found" ? onDisk : "loaded"),
    activity: status.ActiveState ?? "inactive",
    enablement: onDisk === "alias" ? (status.UnitFileState ?? onDisk) : onDisk,
  };
  return { status, unit };
}

function stepFor(verb: Verb, name: string, args: Args): Step {
  const flags = [...(args.no_block ? ["--no-block"] : []), ...(args.force ? ["--force"] : [])];
  const script = sh`${systemctl(args)} ${flags} ${verb} -- ${name}`;
  const explain = sh`{ code=$?; ${systemctl(args)} status --no-pager --full --lines=20 -- ${name}; exit $code; }`;
  const runsUnit = verb === "start" || verb === "restart" || verb === "reload";
  return { purpose: `${verb} ${name}`, script: runsUnit ? sh`${script} || ${explain}` : script };
}

export const systemd = defineModule({
  name: "systemd",
  aliases: ["systemd_service", "service"],
  summary: "Starts, stops, enables and masks systemd units.",
  args: ARGS,
  async plan(args, task) {
    check(args);
    const { name, state, enabled } = args;
    const { status, unit } = await observe(args, task);
    if (name === undefined) return { result: { name: null, status } };

    const verbs = verbsFor(args, unit);
    if (unit.load === "not-found" && (state ?? enabled) !== undefined && !verbs.includes("stop")) {
      // Playbooks look for these words of Ansible's.
      const missing = `Could not find the requested service ${name}`;
      if (!task.checkMode || verbs.length === 0) throw new TaskFailure(missing, {});
      task.warn(`${missing}; assuming that an earlier task would install it`);
    }
    if (enabled === false && isUnswitchable(unit)) {
      task.warn(
        `${name} is ${unit.enablement}, so it cannot be disabled; 'masked: true' keeps it from starting`,
      );
    }
    const result = { name, status, enabled, state: state && (state === "stopped" ? state : "started") };
    if (verbs.length === 0) return { result };
    // systemctl refuses to enable or disable a unit by an alias.
    const nameFor = (verb: Verb) => (verb === "enable" || verb === "disable" ? (status.Id ?? name) : name);
    const steps = verbs.map((verb) => stepFor(verb, nameFor(verb), args));
    return { result, change: { apply: () => runSteps(task.host, steps).then(() => ({})) } };
  },
});
