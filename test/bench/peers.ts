// The tools that Keelson is timed beside. Only the benchmark installs them.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { cached } from "../lab/cache.ts";
import { run } from "../lab/commands.ts";
import { condaEnvironment, hasConda } from "../lab/conda.ts";
import { unpackedPackages } from "../lab/debian.ts";
import { ensurePackages } from "../support/packages.ts";

// An older Python than these releases need gets the newest that it can run; the report names it.
const REQUIREMENTS = ["ansible-core<=2.22.1", "mitogen<=0.3.54"];

const COMPILE = "import compileall, sysconfig; compileall.compile_dir(sysconfig.get_path('stdlib'), quiet=1)";

/** Python for the hosts, compiled as an installed one would be. Keelson does not need it. */
export const pythonLayer = () =>
  unpackedPackages("python", ["python3"], [`--extract-hook=chroot "$1" /usr/bin/python3 -c "${COMPILE}"`]);

async function controlPython() {
  if (hasConda) return join(await condaEnvironment("python", ["python=3.13", "pip"]), "python3");
  ensurePackages({ "/usr/bin/pip3": "python3-pip" });
  return "/usr/bin/python3";
}

export async function installPeers() {
  const python = await controlPython();
  const libraries = await cached("peers", [python, REQUIREMENTS], (folder) =>
    run([python, "-m", "pip", "install", "--target", folder, ...REQUIREMENTS]),
  );
  const installed = readdirSync(libraries).join("\n");
  const versionOf = (name: string) => new RegExp(`^${name}-(.+)\\.dist-info$`, "m").exec(installed)?.[1];
  return { python, libraries, versionOf };
}
