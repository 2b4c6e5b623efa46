import { playOf, runPlaybook } from "../../support/playbook.ts";

/** Runs tasks on `hosts`, which all have these connection variables. */
export const runOver = (variables, tasks, { hosts = ["node1"], files = {}, keywords, ...options } = {}) =>
  runPlaybook(playOf(tasks, keywords), {
    ...options,
    files: {
      ...files,
      hosts: hosts.join("\n"),
      "group_vars/all.json": JSON.stringify(variables),
    },
  });

/** The result of each task, in the order in which they ended. */
export const resultsOf = ({ events }) =>
  events.filter(({ type }) => type === "task_finished").map(({ result }) => result);

export const messagesOf = ({ failures }) =>
  failures.map(({ result }) => [result.msg, result.stderr].join(" "));
