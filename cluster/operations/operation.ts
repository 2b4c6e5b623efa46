import type { Plan } from "../plan.ts";
import type { Probe } from "../preflight/probe.ts";
import type { Approach, Survey } from "../preflight/survey.ts";
import type { Findings } from "../problems.ts";

/** The deciding half of a built-in playbook. Its roles do the rest. */
export interface Operation extends Approach {
  /** What it returns counts only if it has added no problem to `findings`. */
  plan(found: Survey, findings: Findings, probe: Probe): Promise<Plan | undefined>;
}

export const always = (): boolean => true;
export const never = (): boolean => false;
