import { join } from "node:path";
import { isInstalled } from "../support/packages.ts";
import { cached } from "./cache.ts";
import { run } from "./commands.ts";

export const hasConda = isInstalled("micromamba");

/** The `bin` folder of some conda-forge packages. It moves after installation, so scripts in it do not run. */
export async function condaEnvironment(name: string, packages: string[]) {
  const create = ["micromamba", "create", "--yes", "--channel", "conda-forge", ...packages];
  const folder = await cached(name, packages, (draft) => run([...create, "--prefix", join(draft, "env")]));
  return join(folder, "env/bin");
}
