import { KeelsonError } from "../../errors.ts";
import { Script, sh } from "../../transport/script.ts";
import { outputFields } from "../commands/execute.ts";
import { hostPath } from "../files/paths.ts";
import { defineModule, type Change, type Plan, type TaskContext } from "../module.ts";
import { planWithDownload } from "../network/download.ts";
import { isUrl } from "../network/request.ts";
import { outputText } from "../remote.ts";
import { questions } from "../system/scripts.ts";
import { APT_ARGS, type AptArgs } from "./apt-args.ts";
import { refreshLists } from "./apt-cache.ts";
import { aptGet, remainingOperation, standingOperation, upgradesAll, type Operation } from "./apt-get.ts";
import {
  checkSpec,
  isSatisfied,
  LIST_PACKAGES,
  parseAutomatic,
  parsePackages,
  parseSimulation,
  splitSpec,
  type Spec,
} from "./dpkg.ts";
import { packageDiff, planRequest, requireTool, runUnlocked, type Request } from "./manager.ts";

function check(args: AptArgs): void {
  const { name, deb, state } = args;
  const subjects = [name, deb, upgradesAll(args)].filter(Boolean).length;
  if (subjects > 1) throw new KeelsonError("apt takes only one of 'name', 'deb' and 'upgrade'");
  if (subjects === 0 && args.update_cache === undefined && !args.cache_valid_time && !args.autoremove) {
    throw new KeelsonError("apt needs 'name', 'deb', 'upgrade', 'update_cache' or 'autoremove'");
  }
  if (deb && state !== "present") throw new KeelsonError("A 'deb' can only be 'present'");
  if (deb && /[\r\n]/.test(deb)) throw new KeelsonError("apt cannot read a file whose path has a line break");
  if (deb && !isUrl(deb) && !deb.endsWith(".deb")) {
    throw new KeelsonError(`'${deb}' is neither the path of a .deb file nor a URL`);
  }
}

const debPath = (deb: string) => hostPath(/^[/~]/.test(deb) ? deb : `./${deb}`);

/** Runs `otherwise` for each package that is not installed at the version that its `>=` asks for. */
const eachTooOld = (specs: readonly Spec[], otherwise: (spec: Spec) => Script): Script =>
  Script.join([
    sh`:`,
    ...specs.flatMap((spec) => {
      if (!spec.atLeast) return [];
      const installed = sh`"$(dpkg-query -W -f '\${Version}' -- ${spec.target} 2>/dev/null)"`;
      return [sh`dpkg --compare-versions ${installed} ge ${spec.atLeast} || ${otherwise(spec)}`];
    }),
  ]);

function observationOf(args: AptArgs, specs: readonly Spec[], checkMode: boolean) {
  const { deb, cache_valid_time, update_cache = cache_valid_time > 0 } = args;
  const standing = standingOperation(args);
  return questions({
    tool: requireTool("apt-get"),
    cache: update_cache && refreshLists(cache_valid_time, args.update_cache_retries, checkMode),
    listing: LIST_PACKAGES,
    tooOld: eachTooOld(specs, ({ target }) => sh`echo ${target}`),
    automatic: sh`cat /var/lib/apt/extended_states 2>/dev/null || :`,
    // A file that cannot be read is left for apt-get to report.
    deb:
      deb !== undefined &&
      sh`dpkg-deb -W --showformat '\${Package}:\${Architecture}=\${Version}' ${debPath(deb)} || :`,
    simulation: standing && sh`${aptGet(args, standing, "--simulate")} || echo failed`,
  });
}

type Seen = ReturnType<ReturnType<typeof observationOf>["answers"]>;

function operationFor(args: AptArgs, seen: Seen): Operation | undefined {
  const packages = parsePackages(seen.listing);
  if (args.deb) {
    if (seen.deb && isSatisfied(splitSpec(seen.deb), packages)) return undefined;
    return { purpose: `install ${args.deb}`, words: ["install", "--", debPath(args.deb)] };
  }
  const standing = standingOperation(args);
  if (!standing) return remainingOperation(args, packages, seen.tooOld.split("\n"));
  return /^(Inst |Remv |Purg |Conf |failed$)/m.test(seen.simulation) || seen.tooOld ? standing : undefined;
}

/** Keeps `autoremove` from taking a package that was asked for but first came as a dependency. */
function keepScript(args: AptArgs, specs: readonly Spec[], seen: Seen): Script | undefined {
  const automatic = parseAutomatic(seen.automatic);
  const names = specs.map(({ target }) => target).filter((name) => automatic.has(name));
  if (names.length === 0 || args.state === "absent" || args.only_upgrade) return undefined;
  // It takes root, which merely checking for a package does not.
  return sh`apt-mark manual ${names} >/dev/null 2>&1`;
}

export function aptRequest(args: AptArgs, task: TaskContext): Request {
  const specs = (args.name ?? []).map(splitSpec);
  const asked = observationOf(args, specs, task.checkMode);
  const run = (purpose: string, script: Script) => runUnlocked(task, purpose, script, args.lock_timeout);

  async function changeFor(operation: Operation, seen: Seen, keep = sh`:`): Promise<Change | undefined> {
    const verify = eachTooOld(
      args.state === "absent" ? [] : specs,
      ({ target, atLeast }) =>
        sh`{ echo ${`No version of ${target} from ${atLeast} on is available`} >&2; exit 1; }`,
    );
    const work = questions({
      output: sh`${keep}\n${aptGet(args, operation, "--yes")}`,
      verify,
      listing: LIST_PACKAGES,
    });
    const apply = async () => {
      task.progress(`Running apt to ${operation.purpose}`);
      const { stdout, stderr } = await run(operation.purpose, work.script);
      const { output, listing } = work.answers(stdout);
      // A virtual package turns out to be there already only now.
      return { changed: listing !== seen.listing, ...outputFields(output.trimEnd(), outputText(stderr)) };
    };
    if (!task.checkMode && !task.wantsDiff) return { apply };
    // The lists or the file that the operation needs are yet to come.
    if (task.checkMode && (seen.cache === "due" || (args.deb && !seen.deb))) return { apply };
    const simulation =
      seen.simulation && !seen.simulation.endsWith("failed\n")
        ? seen.simulation
        : (await run(operation.purpose, aptGet(args, operation, "--simulate"))).stdout.toString();
    const { before, after } = parseSimulation(simulation);
    if (task.checkMode && before.length + after.length === 0) return undefined;
    return { diffs: packageDiff(before, after), apply };
  }

  async function decide(output: Buffer): Promise<Plan> {
    args.name?.forEach(checkSpec);
    const seen = asked.answers(output);
    const result = { cache_updated: seen.cache === "updated" || seen.cache === "due" };
    const [operation, keep] = [operationFor(args, seen), keepScript(args, specs, seen)];
    if (operation) return { result, change: await changeFor(operation, seen, keep) };
    const onlyCache = !args.name && !args.deb && !standingOperation(args);
    const change = keep && { apply: () => task.host.run(keep).then(() => ({})) };
    return { result: { ...result, changed: onlyCache && result.cache_updated }, change };
  }

  return { observation: asked.script, decide };
}

export const apt = defineModule({
  name: "apt",
  summary: "Installs, upgrades and removes packages on Debian and its relatives.",
  args: APT_ARGS,
  plan(args, task) {
    check(args);
    args.name?.forEach(checkSpec);
    const planFor = (deb: string | undefined) =>
      planRequest(aptRequest({ ...args, deb }, task), task, args.lock_timeout);
    return args.deb && isUrl(args.deb)
      ? planWithDownload(task, args.deb, { name: "download.deb" }, planFor)
      : planFor(args.deb);
  },
});
