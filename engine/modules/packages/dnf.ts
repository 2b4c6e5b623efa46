import { KeelsonError } from "../../errors.ts";
import { Script, sh } from "../../transport/script.ts";
import { outputFields } from "../commands/execute.ts";
import { defineModule, type Plan, type TaskContext } from "../module.ts";
import { outputText } from "../remote.ts";
import { questions } from "../system/scripts.ts";
import { DNF_ARGS, type DnfArgs } from "./dnf-args.ts";
import { isGlob, packageDiff, planRequest, requireTool, runUnlocked, type Request } from "./manager.ts";
import {
  askProviders,
  providedAmong,
  fullName,
  isDowngrade,
  LIST_RPMS,
  matching,
  parseRpms,
  RPM_FORMAT,
  type Rpm,
} from "./rpm.ts";

const removes = ({ state }: DnfArgs) => state === "absent" || state === "removed";

/** Options in the spellings that dnf 4 and 5 share. */
function dnfCommand(args: DnfArgs, ...words: readonly string[]): Script {
  const settings = Object.entries({
    exit_on_lock: true,
    clean_requirements_on_remove: args.autoremove,
    install_weak_deps: args.install_weak_deps,
    disable_excludes: args.disable_excludes,
    best: args.nobest ? false : undefined,
  }).flatMap(([name, value]) => (value === undefined ? [] : [`--setopt=${name}=${value}`]));
  const options = [
    ...args.disablerepo.map((repository) => `--disablerepo=${repository}`),
    ...args.enablerepo.map((repository) => `--enablerepo=${repository}`),
    ...args.exclude.map((name) => `--exclude=${name}`),
    ...(args.releasever ? [`--releasever=${args.releasever}`] : []),
    ...(args.disable_gpg_check ? ["--nogpgcheck"] : []),
  ];
  return sh`dnf ${settings} ${options} ${words}`;
}

/** dnf 5 has no `--` to end its options, and a line break would confuse rpm's answers. */
function checkNames({ name = [] }: DnfArgs): void {
  const bad = name.find((spec) => /^-|\n/.test(spec));
  if (bad !== undefined) throw new KeelsonError(`'${bad}' is not a package's name`);
}

const isLocalFile = (spec: string) => spec.endsWith(".rpm") && !spec.includes("://");

function observationOf(args: DnfArgs, checkMode: boolean) {
  const specs = (args.name ?? []).filter((spec) => !spec.startsWith("-"));
  const identify = (file: string) =>
    sh`rpm -qp --nosignature --qf ${RPM_FORMAT} -- ${file} 2>/dev/null || echo unreadable`;
  return questions({
    tool: requireTool("dnf"),
    cache: args.update_cache && !checkMode && sh`${dnfCommand(args, "-y", "--refresh", "makecache")} >&2`,
    listing: LIST_RPMS,
    providers: specs.length > 0 && askProviders(specs),
    files: Script.join([sh`:`, ...specs.filter(isLocalFile).map(identify)]),
    // It exits with 100 if there are updates. Any failure shows again when we act.
    outdated:
      args.state === "latest" &&
      specs.length > 0 &&
      sh`${dnfCommand(args, "-y", "check-update", ...specs)} >&2 || echo yes`,
  });
}

type Seen = ReturnType<ReturnType<typeof observationOf>["answers"]>;

/** The specs to hand to each of dnf's commands. */
function workFor(args: DnfArgs, seen: Seen, installed: readonly Rpm[]) {
  const specs = args.name ?? [];
  const inFiles = new Map(parseRpms(seen.files).map((rpm, index) => [specs.filter(isLocalFile)[index], rpm]));
  const identity = (spec: string) => {
    const rpm = inFiles.get(spec);
    return rpm ? `${rpm.name}-${rpm.epoch}:${rpm.version}-${rpm.release}.${rpm.arch}` : spec;
  };
  const provided = providedAmong(
    specs.filter((spec) => !isLocalFile(spec)),
    seen.providers,
  );
  if (removes(args)) {
    // Only dnf knows what a group or a comparison stands for.
    const remove = specs.flatMap((spec) =>
      /^@|[<=>]/.test(spec) ? [spec] : matching(identity(spec), installed).map(fullName),
    );
    return { remove, upgrade: [], install: [] };
  }
  const isThere = (spec: string) => matching(identity(spec), installed).length > 0 || provided.includes(spec);
  // `kube*` may stand for more than what is installed, but `kubeadm-1.34*` does not.
  const isOpen = (spec: string) => spec !== "*" && isGlob(spec) && !/^[^*?]+-\d/.test(spec);
  const install = specs
    .filter((spec) => !isThere(spec) || (isOpen(spec) && args.state !== "latest"))
    .filter((spec) => args.allow_downgrade || !isDowngrade(identity(spec), installed));
  return {
    remove: [],
    upgrade: seen.outdated ? specs.filter(isThere) : [],
    install: args.state === "latest" && args.update_only ? [] : install,
  };
}

export function dnfRequest(args: DnfArgs, task: TaskContext): Request {
  const asked = observationOf(args, task.checkMode);

  async function decide(output: Buffer): Promise<Plan> {
    checkNames(args);
    const seen = asked.answers(output);
    const installed = parseRpms(seen.listing);
    const work = workFor(args, seen, installed);
    const steps = Object.entries(work).filter(([, specs]) => specs.length > 0);
    const nothing = { result: { msg: "Nothing to do", rc: 0, results: [] } };
    if (steps.length === 0) return nothing;

    const purpose = steps.map(([verb, specs]) => `${verb} ${specs.join(", ")}`).join(" and ");
    const run = (script: Script) => runUnlocked(task, purpose, script, args.lock_timeout);
    const erasing = (verb: string) => (args.allowerasing && verb !== "remove" ? ["--allowerasing"] : []);
    const commands = (answer: string) =>
      steps.map(([verb, specs]) => dnfCommand(args, answer, verb, ...erasing(verb), ...specs));
    if (task.checkMode) {
      const rehearsals = commands("--assumeno").map(
        (command) => sh`said=$(${command} 2>&1) ||
          case $said in *"Operation aborted"*) echo pending ;; *) printf '%s\\n' "$said" >&2; exit 1 ;; esac`,
      );
      if ((await run(Script.join(rehearsals))).stdout.length === 0) return nothing;
    }
    const transaction = questions({ output: Script.join(commands("-y"), " && "), listing: LIST_RPMS });
    const apply = async () => {
      task.progress(`Running dnf to ${purpose}`);
      const { stdout, stderr } = await run(transaction.script);
      const { output, listing } = transaction.answers(stdout);
      const [before, after] = [new Set(installed.map(fullName)), new Set(parseRpms(listing).map(fullName))];
      const results = [
        ...[...after].filter((name) => !before.has(name)).map((name) => `Installed: ${name}`),
        ...[...before].filter((name) => !after.has(name)).map((name) => `Removed: ${name}`),
      ];
      return { changed: results.length > 0, results, ...outputFields(output.trimEnd(), outputText(stderr)) };
    };
    const diffs = packageDiff(work.remove, [
      ...work.install,
      ...work.upgrade.map((spec) => `${spec} (latest)`),
    ]);
    return { result: { msg: "", rc: 0, results: [] }, change: { diffs, apply } };
  }

  return { observation: asked.script, decide };
}

export const dnf = defineModule({
  name: "dnf",
  aliases: ["yum"],
  summary: "Installs, upgrades and removes packages on Red Hat and its relatives.",
  args: DNF_ARGS,
  plan(args, task) {
    if (!args.name && !args.update_cache) throw new KeelsonError("dnf needs 'name' or 'update_cache'");
    checkNames(args);
    return planRequest(dnfRequest(args, task), task, args.lock_timeout);
  },
});
