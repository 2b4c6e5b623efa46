import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { generalModules } from "../../engine/modules/index.ts";
import { problemsOf } from "../../engine/playbook/problems.ts";
import { execute } from "../../engine/run/execute.ts";
import { Run } from "../../engine/run/run.ts";
import { scratch } from "./scratch.ts";

/** An inventory of hosts that are all this machine. */
export const localHosts = (...names) => `${names.join("\n")}\n[all:vars]\nansible_connection=local\n`;

function load(folder, { extraVars = {}, modules = [], ...options }) {
  return new Run({
    playbooks: [join(folder, "site.yml")],
    inventories: [join(folder, "hosts")],
    library: { modules: [...generalModules, ...modules], roleFolders: [], playbookFolders: [] },
    extraVars: new Map(Object.entries({ out: folder, ...extraVars })),
    ...options,
  });
}

/** Runs a playbook in this process. `files` go beside it, and `hosts` among them is the inventory. */
export async function runPlaybook(playbook, { files = {}, ...options } = {}) {
  const folder = scratch({ "site.yml": playbook, hosts: localHosts("h1"), ...files });
  const events = [];
  const onEvent = (event) => {
    events.push(event);
    options.onEvent?.(event);
  };
  const summary = await execute(load(folder, { ...options, onEvent }));
  const reports = events.filter(({ type }) => type === "item_finished" || type === "task_finished");
  return {
    ...summary,
    folder,
    events,
    /** What each debug task said, as "host: message". */
    said: reports
      .filter(({ task, status, looped }) => task.action === "debug" && status === "ok" && !looped)
      .map(({ host, result: { msg } }) => `${host}: ${typeof msg === "string" ? msg : JSON.stringify(msg)}`),
    failures: reports.filter(({ status, looped }) => ["failed", "unreachable"].includes(status) && !looped),
  };
}

/** A playbook of one play on all hosts, without facts. `tasks` and `keywords` are YAML without indentation. */
export const playOf = (tasks, keywords = "") =>
  `- ${`hosts: all\ngather_facts: false\n${keywords}\ntasks:\n${tasks}`.replaceAll("\n", "\n  ")}\n`;

export const runTasks = (tasks, { keywords, ...options } = {}) =>
  runPlaybook(playOf(tasks, keywords), options);

/** The problems that loading finds, each as "file:line:column message hint". */
export function loadProblems(playbook, { files = {}, ...options } = {}) {
  const folder = scratch({ "site.yml": playbook, hosts: localHosts("h1"), ...files });
  try {
    load(folder, options);
  } catch (error) {
    return problemsOf(error).map(({ position: at, message, hint }) =>
      [at && `${relative(folder, at.file)}:${at.line}:${at.column}`, message, hint].filter(Boolean).join(" "),
    );
  }
  return assert.fail("The playbook loaded without a problem");
}
