import { asUncordoned, cordonedBy } from "../api/drain.ts";
import type { Findings } from "../problems.ts";
import { consentProblems, isLeaving } from "../rules/drain.ts";
import { handOverProblem, ownPodIn } from "../rules/hand-over.ts";
import type { ClusterSettings } from "../settings.ts";
import { nodeOf, refOf } from "./members.ts";
import type { Probe } from "./probe.ts";
import { onEach, type Running, type SurveyedHost } from "./survey.ts";

/** Refuses now what a drain would refuse halfway through the run. */
export async function checkDrains(
  hosts: readonly SurveyedHost[],
  { running, settings }: { running: Running; settings: ClusterSettings },
  probe: Probe,
  findings: Findings,
): Promise<void> {
  // A Node on which an earlier run stopped is back in service once this one has finished there.
  const drained = new Set(hosts.map((host) => nodeOf(running, host)));
  const nodes = running.nodes.map((node) =>
    drained.has(node) && cordonedBy(node) ? asUncordoned(node) : node,
  );
  await onEach(hosts, async (host) => {
    const { name } = refOf(host, []);
    const pods = (await findings.attempt([host.name], () => probe.podsOn(running.via, name))) ?? [];
    const own = ownPodIn(pods, probe.podUid);
    const problem = own && handOverProblem(own, name, nodes);
    if (problem) findings.refuse([host.name], problem.message, problem.hint);
    const evicted = pods.filter((pod) => pod !== own && !isLeaving(pod));
    findings.add(consentProblems(host.name, evicted, settings));
  });
}
