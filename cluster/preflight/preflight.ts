import type { TaskContext } from "../../engine/modules/module.ts";
import type { ValueMap } from "../../engine/values.ts";
import { operationNamed } from "../operations/index.ts";
import type { HostPlan, LocalFile, Plan } from "../plan.ts";
import { Findings } from "../problems.ts";
import type { ClusterSettings } from "../settings.ts";
import { findUserRole } from "./hooks.ts";
import { kubeconfigPathOf } from "./kubeconfig.ts";
import { probeOf } from "./probe.ts";
import { survey, type Survey, type SurveyedHost } from "./survey.ts";

function filesOf({ files = [], hosts }: Plan): LocalFile[] {
  const needed: LocalFile[] = Object.values(hosts).flatMap(({ install }) =>
    install ? [...Object.values(install.files), ...install.images] : [],
  );
  return [
    ...new Map([...files, ...needed].map(({ path, sha256, url }) => [path, { path, sha256, url }])).values(),
  ];
}

function hooksOf(operation: string, { settings }: SurveyedHost, folder: string) {
  const rolesAt = (when: string) =>
    (settings?.node_hooks[`${when}_${operation}`] ?? []).map((name) => findUserRole(name, folder));
  return { before: rolesAt("before"), after: rolesAt("after") };
}

const clusterPlan = (operation: string, settings: ClusterSettings, found: Survey): ValueMap => ({
  operation,
  lock: found.lock,
  via: found.running?.via ?? [],
  kubeconfig_path: kubeconfigPathOf(found),
  name: settings.cluster_name,
  timeout: settings.health_timeout,
  window: settings.worker_window,
  keep_software: settings.keep_software,
  drain: {
    timeout: settings.drain_timeout,
    delete_emptydir_data: settings.drain_delete_emptydir_data,
    delete_unmanaged_pods: settings.drain_delete_unmanaged_pods,
    ignore_budgets: settings.drain_ignore_budgets,
  },
});

/** What an operation will do, as the roles take it. There is a plan exactly when there are no problems. */
export async function preflight(name: string, given: Survey["given"], findings: Findings, task: TaskContext) {
  const operation = operationNamed(name);
  const found = await survey(operation, given, task);
  findings.add(found.settingsProblems);
  const plan = await operation.plan(found, findings, probeOf(task));

  const hosts: [string, HostPlan][] = [];
  const hookSteps = new Set<string>();
  for (const host of found.hosts.filter(({ targeted }) => targeted)) {
    const hooks = await findings.attempt([host.name], () => hooksOf(name, host, found.folder));
    const own = plan?.hosts[host.name] ?? { pending: false };
    hosts.push([host.name, { reachable: host.state !== undefined, hooks, ...own }]);
    for (const [when, roles] of Object.entries(own.pending && hooks ? hooks : {})) {
      for (const role of roles) hookSteps.add(`${when} each host's turn: the role ${role}`);
    }
  }
  if (!plan || !found.settings || findings.problems.length > 0) return undefined;
  return {
    cluster: { ...clusterPlan(name, found.settings, found), ...plan.cluster },
    hosts: Object.fromEntries(hosts),
    files: filesOf(plan),
    summary: [plan.headline, ...plan.steps.map((step, index) => `${index + 1}. ${step}`), ...hookSteps].join(
      "\n",
    ),
    question: found.settings.assume_yes ? null : (plan.question ?? null),
    report: plan.report,
  };
}
