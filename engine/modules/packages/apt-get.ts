// The apt-get command that a task comes down to.
import { sh, type Script } from "../../transport/script.ts";
import type { AptArgs } from "./apt-args.ts";
import { aptWord, isInstalled, isSatisfied, named, splitSpec, toRemove, type DebianPackage } from "./dpkg.ts";
import { isGlob } from "./manager.ts";

export interface Operation {
  /** Completes "Could not ...". */
  readonly purpose: string;
  readonly words: readonly (string | Script)[];
}

export function aptGet(args: AptArgs, { words }: Operation, mode: "--simulate" | "--yes"): Script {
  const flags = Object.entries({
    "--purge": args.purge,
    "--auto-remove": args.autoremove,
    "--only-upgrade": args.only_upgrade,
    "--no-remove": args.fail_on_autoremove && args.state !== "absent",
    "--allow-downgrades": args.allow_downgrade,
    "--allow-change-held-packages": args.allow_change_held_packages,
    "--allow-unauthenticated": args.allow_unauthenticated,
    "--install-recommends": args.install_recommends === true,
    "--no-install-recommends": args.install_recommends === false,
    [`--target-release=${args.default_release}`]: args.default_release,
  }).flatMap(([flag, wanted]) => (wanted ? [flag] : []));
  const options = [
    // Otherwise a name that apt does not know is tried as a regular expression.
    "APT::Cmd::Pattern-Only=true",
    "Dpkg::Use-Pty=0",
    ...args.dpkg_options.map((option) => `Dpkg::Options::=--${option}`),
  ].flatMap((option) => ["-o", option]);
  return sh`DEBIAN_FRONTEND=noninteractive DEBIAN_PRIORITY=critical APT_LISTCHANGES_FRONTEND=none \
apt-get -q ${mode} ${flags} ${options} ${words}`;
}

export const upgradesAll = ({ upgrade }: AptArgs): boolean => upgrade !== false && upgrade !== "no";

export const install = (names: readonly string[], ...flags: string[]): Operation => ({
  purpose: `install ${names.join(", ")}`,
  words: ["install", ...flags, "--", ...names],
});

const AUTOREMOVE: Operation = { purpose: "remove unused packages", words: ["autoremove"] };

/** The operation, if it does not depend on what is installed. Only apt can say whether it would do anything. */
export function standingOperation(args: AptArgs): Operation | undefined {
  const { name = [], state, upgrade } = args;
  if (upgradesAll(args) || (state === "latest" && name.join() === "*")) {
    const words =
      upgrade === "full" || upgrade === "dist" ? ["dist-upgrade"] : ["upgrade", "--with-new-pkgs"];
    return { purpose: "upgrade the packages", words };
  }
  if (name.length === 0) return args.autoremove && !args.deb ? AUTOREMOVE : undefined;
  const specs = name.map(splitSpec);
  if (state === "latest") return install(specs.map(aptWord));
  const onlyNames = specs.every(({ exactly, atLeast }) => (exactly ?? atLeast) === undefined);
  const needsApt = state === "present" && onlyNames && specs.some(({ target }) => isGlob(target));
  return needsApt ? install(specs.map(aptWord), "--no-upgrade") : undefined;
}

/** What is left to do for the named packages. `tooOld` lists those that fall short of a `>=`. */
export function remainingOperation(
  args: AptArgs,
  packages: readonly DebianPackage[],
  tooOld: readonly string[],
): Operation | undefined {
  const specs = (args.name ?? []).map(splitSpec);
  if (args.state === "absent") {
    const names = toRemove(
      specs.filter(({ target }) => !tooOld.includes(target)),
      packages,
      args.purge,
    );
    if (names.length > 0) return { purpose: `remove ${names.join(", ")}`, words: ["remove", "--", ...names] };
    return args.autoremove ? AUTOREMOVE : undefined;
  }
  const missing = specs
    .filter((spec) => !isSatisfied(spec, packages) || tooOld.includes(spec.target))
    .filter((spec) => !args.only_upgrade || named(spec, packages).some(isInstalled));
  return missing.length > 0 ? install(missing.map(aptWord)) : undefined;
}
