import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Whether `command`, a name on the PATH or an absolute path, is on this machine. */
export const isInstalled = (command: string) =>
  (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(resolve(folder, command)));

const INSTALL = `
  apt-get update -qq
  apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"`;

/**
 * Installs the Debian package of each missing command: `ensurePackages({ ip: "iproute2" })`.
 * An absolute path stands for a package that has no command.
 */
export function ensurePackages(packageOf: Record<string, string>) {
  const missing = () => Object.entries(packageOf).filter(([command]) => !isInstalled(command));
  const packages = [...new Set(missing().map(([, name]) => name))];
  if (packages.length === 0) return;

  console.error(`Installing ${packages.join(", ")}`);
  // Two `apt-get update`s at once fail instead of waiting for each other.
  const apt = spawnSync("flock", ["/run/lock/keelson-apt", "sh", "-c", INSTALL, "sh", ...packages], {
    encoding: "utf8",
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  });
  if (missing().length > 0) {
    const reason = apt.error?.message ?? apt.stderr;
    throw new Error(`Could not install ${packages.join(", ")}, which takes root on Debian:\n${reason}`);
  }
}
