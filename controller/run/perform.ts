// Runs the engine on a project that has been laid out. The working folder has to be the project's.
import { join } from "node:path";
import { textAt, valueAt } from "../../cluster/config/overrides.ts";
import { builtinPlaybooksFolder, builtinRolesFolder, clusterModules } from "../../cluster/index.ts";
import { KeelsonError } from "../../engine/errors.ts";
import { statSync } from "../../engine/files.ts";
import { generalModules } from "../../engine/modules/index.ts";
import { execute } from "../../engine/run/execute.ts";
import { Run } from "../../engine/run/run.ts";
import { entriesOf } from "../../engine/values.ts";
import { layerOf, type Source } from "../../engine/variables/deferred.ts";
import { nodeOf } from "../../engine/yaml/node.ts";
import { isFile, readText } from "../../engine/yaml/read.ts";
import type { Result } from "../resources/playbook.ts";
import { loginOptions } from "./credentials.ts";
import type { Project } from "./project.ts";
import type { RunHooks, RunReport, RunRequest } from "./protocol.ts";
import { Reporter, type Listeners } from "./reporter.ts";

const MAX_KUBECONFIG_KIB = 256;
const NO_TASK = { defaults: [], vars: [], params: [], magic: [] };

const kubeconfigPath = ({ folder }: Project) => join(folder.home, "kubeconfig");

function load(request: RunRequest, project: Project, hooks: RunHooks, reporter: Reporter): Run {
  const { playbook, inventory, data, vars, limit, tags, skipTags, check, diff, verbosity } = request;
  const extraVars = new Map<string, Source>([
    ...data.flatMap(({ values }) => entriesOf(values)),
    ...layerOf(nodeOf(vars, { file: "spec.vars", line: 1, column: 1 }), "Extra variables"),
    ["kubeconfig_path", kubeconfigPath(project)],
    ["keelson_scratch_folder", project.folder.root],
  ]);
  if (hooks.podUid) extraVars.set("keelson_pod_uid", hooks.podUid);
  return new Run({
    playbooks: [playbook],
    inventories: [{ name: "Inventory", folder: project.folder.project, groups: inventory }],
    library: {
      modules: [...generalModules, ...clusterModules],
      roleFolders: [builtinRolesFolder],
      playbookFolders: [builtinPlaybooksFolder],
    },
    extraVars,
    limit,
    tags,
    skipTags,
    check,
    diff,
    verbosity,
    ...loginOptions(request, project.folder.ssh, reporter),
    masker: reporter.masker,
    signal: hooks.signal,
    onEvent: (event) => reporter.onEvent(event),
  });
}

function nodesOf({ inventory, variables }: Run, reporter: Reporter): Pick<Result, "nodes"> {
  const nodes = inventory.hostsOf("all").flatMap((host) => {
    try {
      const node = valueAt(variables.scope(host, [], NO_TASK).get("kube_host"), "node");
      const [name, address] = [textAt(node, "name"), textAt(node, "address")];
      if (!name) return [];
      return [
        [host, { name: reporter.name(name), ...(address && { address: reporter.name(address) }) }] as const,
      ];
    } catch (error) {
      if (error instanceof KeelsonError) return [];
      throw error;
    }
  });
  return nodes.length > 0 ? { nodes: Object.fromEntries(nodes) } : {};
}

function kubeconfigAt(path: string): Pick<RunReport, "kubeconfig"> {
  if (!isFile(path)) return {};
  if (statSync(path).size <= MAX_KUBECONFIG_KIB * 1024) return { kubeconfig: readText(path) };
  throw new KeelsonError(`The kubeconfig that the run wrote is larger than ${MAX_KUBECONFIG_KIB} KiB`);
}

export async function perform(
  request: RunRequest,
  project: Project,
  hooks: RunHooks & Listeners,
): Promise<RunReport> {
  const reporter = new Reporter(request, project.folder, hooks);
  let report: RunReport;
  let run: Run | undefined;
  try {
    for (const message of project.warnings) reporter.onEvent({ type: "warning", message });
    run = load(request, project, hooks, reporter);
    reporter.recap = run.recap;
    const { outcome } = await execute(run);
    const isWanted = request.wantsKubeconfig && outcome === "succeeded";
    report = { ...(isWanted && kubeconfigAt(kubeconfigPath(project))), ...reporter.finish(outcome) };
  } catch (error) {
    report = reporter.fail(error);
  }
  return { ...report, result: report.result && { ...report.result, ...(run && nodesOf(run, reporter)) } };
}
