import { leavesOf } from "../../engine/playbook/model.ts";
import { PlayRun } from "../../engine/run/play-run.ts";
import type { Run } from "../../engine/run/run.ts";
import { qualifiedTitle } from "../../engine/run/selection.ts";
import type { RunFlags } from "./flags.ts";

const tagList = (tags: readonly string[]) => `[${[...new Set(tags)].sort().join(", ")}]`;

/** The answer to --list-hosts, --list-tasks and --list-tags, laid out like ansible-playbook's. */
export function listPlays(run: Run, { listHosts, listTasks, listTags }: RunFlags): string {
  const lines = run.plays.flatMap((play, index) => {
    const { name, pattern, hostNames } = new PlayRun(run, play);
    const steps = leavesOf(play.sections.flat()).filter(run.selects);
    const tasks = steps.map((step) => `      ${qualifiedTitle(step)}\tTAGS: ${tagList(step.context.tags)}`);
    return [
      "",
      `  play #${index + 1} (${pattern}): ${name}\tTAGS: ${tagList(play.context.tags)}`,
      ...(listHosts ? [`    hosts (${hostNames.length}):`, ...hostNames.map((host) => `      ${host}`)] : []),
      ...(listTasks ? ["    tasks:", ...tasks] : []),
      ...(listTags ? [`      TASK TAGS: ${tagList(steps.flatMap((step) => step.context.tags))}`] : []),
    ];
  });
  return ["", `playbook: ${run.options.playbooks.join(" ")}`, ...lines, ""].join("\n");
}
