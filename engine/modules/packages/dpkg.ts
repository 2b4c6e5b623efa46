// What dpkg has installed, and what is still missing from a request.
import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { rowsOf } from "../facts/survey.ts";
import { globMatcher, isGlob } from "./manager.ts";

export interface DebianPackage {
  readonly name: string;
  readonly architecture: string;
  readonly status: string;
  readonly version: string;
}

export const LIST_PACKAGES = sh`dpkg-query -W -f ${"${Package} ${Architecture} ${db:Status-Status} ${Version}\\n"}`;

export const parsePackages = (listing: string): DebianPackage[] =>
  rowsOf(listing).map(([name = "", architecture = "", status = "", version = ""]) => ({
    name,
    architecture,
    status,
    version,
  }));

/** `name[:architecture][=version]`, or the same with `>=`. */
export interface Spec {
  /** The name with its architecture, if one was given. */
  readonly target: string;
  readonly exactly?: string;
  readonly atLeast?: string;
}

export function splitSpec(text: string): Spec {
  const [, target = "", operator, version] = /^(.*?)(?:\s*(>?=)\s*(.*))?$/s.exec(text.trim()) ?? [];
  return operator === ">=" ? { target, atLeast: version } : { target, exactly: version };
}

/** Refuses what apt would read as something else: `vim-` removes, and `~i` or `?installed` selects. */
export function checkSpec(text: string): void {
  const { target, exactly, atLeast } = splitSpec(text);
  const version = exactly ?? atLeast ?? "0";
  if (/^[a-z\d*][\w+.*-]*(?<!-)(:[\w-]*\w)?$/i.test(target) && /^[\d*][\w.+~:*?-]*(?<!-)$/.test(version))
    return;
  throw new KeelsonError(`'${text}' is not a Debian package's name`, {
    hint: "Write name, name=version or name>=version, and give several as a list.",
  });
}

export const aptWord = ({ target, exactly }: Spec): string => (exactly ? `${target}=${exactly}` : target);

/** The packages that a spec names. Without an architecture it means the host's own, as it does to apt. */
export function named({ target }: Spec, packages: readonly DebianPackage[]): DebianPackage[] {
  const native = packages.find(({ name }) => name === "dpkg")?.architecture;
  const [name = "", architecture = native] = target.split(":");
  const matches = globMatcher(name);
  return packages.filter((each) => matches(each.name) && [architecture, "all"].includes(each.architecture));
}

const hasVersion = ({ exactly = "*" }: Spec, { version }: DebianPackage) => globMatcher(exactly)(version);

export const isInstalled = ({ status }: DebianPackage): boolean =>
  status === "installed" || status.startsWith("triggers-");

/** Only apt knows what else a name with a `*` stands for, so such a spec is never satisfied here. */
export const isSatisfied = (spec: Spec, packages: readonly DebianPackage[]): boolean =>
  !isGlob(spec.target) && named(spec, packages).some((each) => isInstalled(each) && hasVersion(spec, each));

export function toRemove(
  specs: readonly Spec[],
  packages: readonly DebianPackage[],
  purge: boolean,
): string[] {
  const gone = purge ? ["not-installed"] : ["not-installed", "config-files"];
  return specs.flatMap((spec) =>
    named(spec, packages)
      .filter((each) => !gone.includes(each.status) && hasVersion(spec, each))
      .map(({ name, architecture }) => `${name}:${architecture}`),
  );
}

/** The packages that apt installed only as dependencies, from its extended_states file. */
export const parseAutomatic = (states: string): Set<string> =>
  new Set(
    states
      .split("\n\n")
      .filter((entry) => entry.includes("Auto-Installed: 1"))
      .map((entry) => /^Package: (\S+)/m.exec(entry)?.[1] ?? ""),
  );

/** The packages that a run of `apt-get --simulate` would replace or remove, and those that it would install. */
export function parseSimulation(output: string) {
  const actions = output.matchAll(/^(Inst|Remv|Purg|Conf) (\S+)(?: \[(\S+)\])?(?: \((\S+))?/gm);
  const [before, after] = [new Set<string>(), new Set<string>()];
  for (const [, action, name, old, next] of actions) {
    if (old ?? action === "Purg") before.add(`${name} ${old ?? "(configuration)"}`);
    if (next) after.add(`${name} ${next}`);
  }
  return { before: [...before], after: [...after] };
}
