// oxlint-disable-next-line no-restricted-imports -- Needs `allowsPrograms`.
import { spawnSync } from "node:child_process";
import { KeelsonError } from "../../../errors.ts";
import { parseOption, type Option } from "../config/options.ts";
import { printable } from "../failures.ts";

/** The command line with which the user would reach a host. */
export interface Invocation {
  readonly program: string;
  readonly arguments: readonly string[];
  readonly host: string;
}

/** `ssh` takes the first value of an option, so `ours` outrank the user's. */
export const argumentsOf = (
  invocation: Invocation,
  flags: string[],
  ours: Record<string, string | undefined>,
) => [
  ...flags,
  ...Object.entries(ours).flatMap(([name, value]) => (value === undefined ? [] : ["-o", `${name}=${value}`])),
  ...invocation.arguments,
  "--",
  invocation.host,
];

/** The lines of `ssh -G` that we act on ourselves. An interval of 0 is its default, where we have our own. */
const OF_INTEREST =
  /^((hostname|user|port|proxyjump|proxycommand|hostkeyalias|stricthostkeychecking|userknownhostsfile|batchmode) |(connecttimeout|serveraliveinterval) [1-9])/;

/** Has `ssh` evaluate a configuration that we cannot. */
export function resolvedBySsh(invocation: Invocation): Option[] {
  const { program, host } = invocation;
  const { status, stdout, stderr, error } = spawnSync(program, argumentsOf(invocation, ["-G", "-T"], {}), {
    encoding: "utf8",
  });
  if (status !== 0) {
    const reason = error?.message ?? printable(stderr);
    throw new KeelsonError(`${program} could not work out the settings of ${host}: ${reason}`);
  }
  const lines = stdout.split("\n").filter((line) => OF_INTEREST.test(line));
  return lines.map((line) => parseOption(line, `the SSH config of ${host}`));
}
