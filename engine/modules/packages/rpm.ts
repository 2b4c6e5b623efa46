// What rpm has installed, and how dnf's ways of naming a package relate to it.
import { sh, type Script } from "../../transport/script.ts";
import { rowsOf } from "../facts/survey.ts";
import { globMatcher } from "./manager.ts";

export interface Rpm {
  readonly name: string;
  readonly epoch: string;
  readonly version: string;
  readonly release: string;
  readonly arch: string;
}

export const RPM_FORMAT = "%{NAME} %{EPOCHNUM} %{VERSION} %{RELEASE} %{ARCH}\\n";

export const LIST_RPMS = sh`rpm -qa --nodigest --nosignature --qf ${RPM_FORMAT}`;

export const parseRpms = (listing: string): Rpm[] =>
  rowsOf(listing)
    .map(([name = "", epoch = "", version = "", release = "", arch = ""]) => ({
      name,
      epoch,
      version,
      release,
      arch,
    }))
    .filter(({ name }) => name !== "gpg-pubkey");

export const fullName = ({ name, version, release, arch }: Rpm): string =>
  `${name}-${version}-${release}.${arch}`;

function spellings({ name, epoch, version, release, arch }: Rpm): string[] {
  const versioned = [`${name}-${version}`, `${name}-${epoch}:${version}`];
  const released = versioned.map((start) => `${start}-${release}`);
  return [name, `${name}.${arch}`, ...versioned, ...released, ...released.map((start) => `${start}.${arch}`)];
}

export function matching(spec: string, installed: readonly Rpm[]): Rpm[] {
  const matches = globMatcher(spec);
  return installed.filter((rpm) => spellings(rpm).some(matches));
}

export const askProviders = (specs: readonly string[]): Script =>
  sh`rpm -q --whatprovides --qf 'provided\\n' -- ${specs} 2>&1 || :`;

/** The specs that an installed package provides. rpm names only the others, so any surprise means none. */
export function providedAmong(specs: readonly string[], answer: string): string[] {
  const refusals = answer.split("\n").filter((line) => line !== "provided" && line !== "");
  const lacking = refusals.map((line) =>
    /^no package provides (.+)|file (.+)(?: is not owned by any package|: No such file)/
      .exec(line)
      ?.slice(1)
      .join(""),
  );
  return lacking.includes(undefined) ? [] : specs.filter((spec) => !lacking.includes(spec));
}

/** Where a part of a version sorts among parts of other kinds. Undefined is the version's end. */
const rank = (part: string | undefined) =>
  part === "~" ? 0 : part === undefined ? 1 : part === "^" ? 2 : /^\d/.test(part) ? 4 : 3;

/** rpm's order of versions: negative if `a` is older. */
export function compareVersions(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((version) => version.match(/\d+|[a-z]+|[~^]/gi) ?? []);
  for (let index = 0; index < Math.max(left.length, right.length); index += 1) {
    const [x, y] = [left[index], right[index]];
    if (x === undefined || y === undefined || rank(x) !== rank(y)) return Math.sign(rank(x) - rank(y));
    const [p, q] = /^\d/.test(x) ? [BigInt(x), BigInt(y)] : [x, y];
    if (p !== q) return p < q ? -1 : 1;
  }
  return 0;
}

/** Whether a spec such as `name-1.2` asks for an older version than the installed one. */
export const isDowngrade = (spec: string, installed: readonly Rpm[]): boolean =>
  installed.some((rpm) => {
    // Kernels are installed side by side.
    if (!spec.startsWith(`${rpm.name}-`) || /^kernel(-|$)/.test(rpm.name)) return false;
    const rest = spec.slice(rpm.name.length + 1).replace(/\.?[*?].*/, "");
    // `java-17-openjdk` is a name of its own, not a version of `java`.
    const wanted = /^(?:(\d+):)?(\d[^-]*)(?:-(\d[^-]*))?$/.exec(rest);
    if (!wanted) return false;
    const [, epoch = rpm.epoch, version = "", release = rpm.release] = wanted;
    const order =
      compareVersions(epoch, rpm.epoch) ||
      compareVersions(version, rpm.version) ||
      compareVersions(release.replace(`.${rpm.arch}`, ""), rpm.release);
    return order < 0;
  });
