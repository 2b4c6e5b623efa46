import { perform } from "./perform.ts";
import type { RunHooks, RunReport, RunRequest } from "./protocol.ts";
import type { Listeners } from "./reporter.ts";
import { withProject } from "./with-project.ts";

/** Runs a Playbook unconfined. It takes over this process's working folder meanwhile, so it is for one at a time. */
export function runHere(request: RunRequest, hooks: RunHooks & Listeners): Promise<RunReport> {
  return withProject(request, hooks, false, async (project) => {
    const before = process.cwd();
    process.chdir(project.folder.project);
    return perform(request, project, hooks).finally(() => process.chdir(before));
  });
}
