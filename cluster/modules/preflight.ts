import { KeelsonError } from "../../engine/errors.ts";
import { defineModule, TaskFailure } from "../../engine/modules/module.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import { sh } from "../../engine/transport/script.ts";
import { entriesOf, isMap, toText, type ValueMap } from "../../engine/values.ts";
import { valueAt } from "../config/overrides.ts";
import { passwordsIn } from "../config/passwords.ts";
import { BEGUN, STAGED, STATE } from "../host/paths.ts";
import { describeProblems, Findings } from "../problems.ts";
import { misspellings } from "../rules/spelling.ts";
import { SETTING_NAMES } from "../settings.ts";
import { TEXTS } from "./arguments.ts";

const OPERATION = {
  type: "string",
  pattern: "^[a-z_]+$",
  description: "A built-in playbook's name.",
} as const;

export const kubeSettings = defineModule({
  name: "kube_settings",
  summary:
    "Collects the host's cluster settings, as this play sees them, into `kube_given` for kube_preflight.",
  args: {},
  plan(_args, task) {
    const settings = Object.fromEntries(SETTING_NAMES.map((name) => [name, task.variables.get(name)]));
    for (const password of passwordsIn(settings)) task.mask(password);
    return { variables: { kube_given: { settings, misspellings: misspellings(task.variables.names()) } } };
  },
});

export const kubePreflight = defineModule({
  name: "kube_preflight",
  summary: "Inspects hosts and every control plane, then fails with all problems or sets `kube_plan`.",
  showsResult: true,
  args: { operation: OPERATION, hosts: { ...TEXTS, description: "The hosts that the run may change." } },
  required: ["operation", "hosts"],
  async plan({ operation, hosts }, task) {
    const nodes = new Set(["control_plane", "workers"].flatMap((group) => task.inventory.hostsOf(group)));
    if (!hosts.some((host) => nodes.has(host))) {
      if (task.inventory.hostsOf("all").length === 0) {
        throw new KeelsonError("The inventory has no hosts", { hint: "Name one with -i." });
      }
      throw new KeelsonError(
        `None of these hosts is in the group control_plane or workers: ${hosts.join(", ")}`,
      );
    }
    const hostvars = task.variables.get("hostvars");
    const findings = new Findings();
    const given = new Map<string, ValueMap>();
    for (const host of hosts) {
      const [settings, slips] = ["settings", "misspellings"].map((key) =>
        valueAt(hostvars, host, "kube_given", key),
      );
      given.set(host, isMap(settings) ? settings : {});
      for (const [name, meant] of entriesOf(isMap(slips) ? slips : {})) {
        const message = `${name} is not a setting`;
        // Setting the real one too is the way out for a variable that only happens to look like it.
        if (valueAt(settings, toText(meant)) !== undefined)
          findings.warn([host], `${message}, and ${toText(meant)} is`);
        else findings.refuse([host], `${message}: rename it to ${toText(meant)}, or set that as well`);
      }
    }
    const { preflight } = await import("../preflight/preflight.ts");
    const plan = await preflight(operation, given, findings, task);
    for (const warning of describeProblems(findings.warnings)) task.warn(warning);
    if (plan)
      return {
        result: plan.report ? { report: plan.report } : { msg: plan.summary },
        variables: { kube_plan: plan },
      };

    const lines = describeProblems(findings.problems).map((line) => `\n- ${line}`);
    const count = lines.length === 1 ? "a problem" : `${lines.length} problems`;
    throw new TaskFailure(`Preflight found ${count}, and nothing was changed:${lines.join("")}`, {});
  },
});

export const kubeConfirm = defineModule({
  name: "kube_confirm",
  summary: "Fails unless the operator answers yes. Check mode does not ask.",
  args: { question: { type: "string", description: "What the operator agrees to." } },
  required: ["question"],
  async plan({ question }, { ask, checkMode, signal }) {
    if (checkMode) return {};
    if (!ask) {
      throw new KeelsonError(`There is no terminal on which to ask: ${question}`, {
        hint: "Nothing was changed. To agree, add --yes.",
      });
    }
    const answer = await ask(`${question} Type yes to go ahead: `, { secret: false, signal });
    if (answer.trim().toLowerCase() !== "yes")
      throw new KeelsonError("The answer was not yes, and nothing was changed");
    return {};
  },
});

export const kubeOperation = defineModule({
  name: "kube_operation",
  summary: "Notes on the host that an operation has begun or ended there, so that a rerun finishes it.",
  args: {
    name: OPERATION,
    state: { type: "string", enum: ["begun", "ended"], description: "Which of the two." },
  },
  required: ["name", "state"],
  async plan({ name, state }, { host, checkMode }) {
    const script =
      state === "begun"
        ? sh`mkdir -p ${BEGUN} && touch ${BEGUN}/${name} && sync ${BEGUN}`
        : sh`rm -rf ${STAGED} ${BEGUN}/${name}-* ${BEGUN}/${name} && { rmdir ${BEGUN} ${STATE} 2>/dev/null || true; }`;
    // Bookkeeping is not a change of its own.
    if (!checkMode) await runOrFail(host, `note that ${name} has ${state}`, script);
    return {};
  },
});
