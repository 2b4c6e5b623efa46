import { asYaml, definitions, manifests } from "../../controller/install/manifests.ts";
import { runnerAccess } from "../../controller/install/rbac.ts";
import type { ManifestsFlags } from "./flags.ts";

function chosenBy({ crds, runner, ...installation }: ManifestsFlags) {
  if (runner) return runnerAccess(runner);
  return crds ? definitions() : manifests(installation);
}

/** `keelson manifests`. */
export function manifestsCommand(flags: ManifestsFlags): void {
  process.stdout.write(asYaml(chosenBy(flags)));
}
