import { withRunFolder, type RunFolder } from "./folder.ts";
import { layOut, type Project } from "./project.ts";
import type { RunHooks, RunReport, RunRequest } from "./protocol.ts";
import { Reporter, type Listeners } from "./reporter.ts";

/** What both executors do around the engine: lay the project out, remove it, and make a report of any fault. */
export async function withProject(
  request: RunRequest,
  hooks: RunHooks & Listeners,
  isConfined: boolean,
  run: (project: Project) => Promise<RunReport>,
): Promise<RunReport> {
  const { signal } = hooks;
  let [folder, hasBegun]: [RunFolder | undefined, boolean] = [undefined, false];
  try {
    return await withRunFolder(async (made) => {
      const project = await layOut(request, (folder = made), { isConfined, signal });
      signal.throwIfAborted();
      hasBegun = true;
      const { result, ...report } = await run(project);
      return {
        ...report,
        result: result && { ...result, ...(project.commit && { commit: project.commit }) },
      };
    });
  } catch (error) {
    // Nothing here has read the files or the variables, and parsing them is no work for the controller itself.
    const reporter = new Reporter({ ...request, files: [], data: [] }, folder, hooks);
    const { result, ...report } = signal.aborted ? reporter.finish("interrupted") : reporter.fail(error);
    return { ...report, result: result && { ...result, untouched: !hasBegun } };
  }
}
