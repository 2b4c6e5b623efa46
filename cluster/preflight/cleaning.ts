// What delete_node and reset share.
import { BACKUPS } from "../host/paths.ts";
import type { Findings } from "../problems.ts";
import { isBare } from "../rules/membership.ts";
import type { ClusterSettings } from "../settings.ts";
import type { SurveyedHost } from "./survey.ts";

export function needsCleaning({ state }: SurveyedHost, { keep_software }: ClusterSettings): boolean {
  if (!state) return false;
  if (!isBare(state.kubeadm) || state.kubeadm.unfinished || state.hasBuiltinNetwork || state.begun.length > 0)
    return true;
  return state.hasOurPrograms && !keep_software;
}

export const cleaningOf = ({ keep_software }: ClusterSettings): string =>
  `erase Kubernetes's data${keep_software ? "" : " and software"}`;

/** A host that cannot be cleaned keeps its credentials and its data, so the user has to know. */
export function checkCleanable(
  hosts: readonly SurveyedHost[],
  settings: ClusterSettings,
  findings: Findings,
): void {
  for (const { name, failure, state } of hosts) {
    if (state?.backups.length) findings.warn([name], `its backup ${BACKUPS}/${state.backups[0]} goes too`);
    if (!failure) continue;
    if (!failure.unreachable) findings.add([failure]);
    else if (settings.allow_unreachable) {
      findings.warn(
        [name],
        "is unreachable, and is not cleaned",
        "Keep it off until you have wiped it or run reset on it.",
      );
    } else findings.refuse([name], failure.message, "If it is gone for good, add -e allow_unreachable=true.");
  }
}
