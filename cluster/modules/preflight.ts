import { defineModule, TaskFailure } from "../../engine/modules/module.ts";
import { isMap, type ValueMap } from "../../engine/values.ts";
import { valueAt } from "../config/overrides.ts";
import type { AddNodePlan } from "../plan.ts";
import { describeProblems } from "../problems.ts";
import { SETTING_NAMES } from "../settings.ts";

export const kubeSettings = defineModule({
  name: "kube_settings",
  summary:
    "Collects the host's cluster settings, as this play sees them, into `kube_given` for kube_preflight.",
  args: {},
  plan: (_args, { variables }) => ({
    variables: { kube_given: Object.fromEntries(SETTING_NAMES.map((name) => [name, variables.get(name)])) },
  }),
});

function describePlan({ cluster, nodes }: AddNodePlan): string {
  const named = (action: string) => Object.keys(nodes).filter((name) => nodes[name]?.action === action);
  const [joining, members] = [named("join"), named("none")];
  return [
    `Kubernetes ${cluster.version} at ${cluster.endpoint}`,
    ...(cluster.exists ? [] : [`create on ${cluster.coordinator}`]),
    ...(joining.length > 0 ? [`join ${joining.join(", ")}`] : []),
    ...(members.length > 0 ? [`${members.length} already in the cluster`] : []),
  ].join("; ");
}

export const kubePreflight = defineModule({
  name: "kube_preflight",
  summary: "Inspects hosts and every control plane, then fails with all problems or sets `kube_plan`.",
  showsResult: true,
  args: {
    hosts: { type: "array", items: { type: "string" }, description: "The hosts that the run may change." },
  },
  required: ["hosts"],
  async plan({ hosts }, task) {
    const [{ survey }, { planAddNode }] = await Promise.all([
      import("../preflight/survey.ts"),
      import("../preflight/plan.ts"),
    ]);
    const hostvars = task.variables.get("hostvars");
    const givenOf = (host: string): ValueMap => {
      const given = valueAt(hostvars, host, "kube_given");
      return isMap(given) ? given : {};
    };
    const found = await survey(new Map(hosts.map((host) => [host, givenOf(host)])), task);
    const { plan, problems, warnings } = planAddNode(found);
    for (const warning of describeProblems(warnings)) task.warn(warning);
    if (plan) return { result: { msg: describePlan(plan) }, variables: { kube_plan: plan } };

    const lines = describeProblems(problems).map((line) => `\n- ${line}`);
    const count = lines.length === 1 ? "a problem" : `${lines.length} problems`;
    throw new TaskFailure(`Preflight found ${count}, and nothing was changed:${lines.join("")}`, {});
  },
});
