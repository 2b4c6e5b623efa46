import { handedOverBy } from "../api/drain.ts";
import type { HostPlan } from "../plan.ts";
import { checkDrains } from "../preflight/drains.ts";
import { findUserRole } from "../preflight/hooks.ts";
import { memberPlan, requireMembers, type Member } from "../preflight/members.ts";
import type { Probe } from "../preflight/probe.ts";
import { disruptionRefusal } from "../rules/health.ts";
import { always, type Operation } from "./operation.ts";

function stepOf({ name, settings: { maintain_roles, maintain_reboot } }: Member): string {
  const work = [...maintain_roles.map((role) => `run ${role}`), ...(maintain_reboot ? ["reboot"] : [])];
  return `${name}: ${["drain", ...work, "uncordon"].join(", ")}`;
}

/** A run that has handed over goes on where it stopped. From the start, it could chase its own pod for ever. */
function remaining(members: readonly Member[], { podUid, runName }: Probe): readonly Member[] {
  if (podUid === undefined) return members;
  const stop = members.findIndex(({ node }) => handedOverBy(node) === runName("maintain"));
  return members.filter(({ state }, index) => index >= stop || state.begun.includes("maintain"));
}

export const maintain: Operation = {
  name: "maintain",
  needsApi: true,
  locks: always,
  async plan(found, findings, probe) {
    const cluster = await requireMembers(found, findings);
    if (!cluster) return undefined;
    const { running, settings } = cluster;
    const members = remaining(cluster.members, probe).filter(
      ({ settings, state }) =>
        settings.maintain_roles.length > 0 || settings.maintain_reboot || state.begun.includes("maintain"),
    );
    if (members.length === 0)
      findings.refuse([], "There is nothing to do", "Set maintain_roles, maintain_reboot or both.");
    await checkDrains(members, cluster, probe, findings);

    const hosts: Record<string, HostPlan> = {};
    for (const member of members) {
      const { name, settings: own, state } = member;
      const plan = memberPlan(member, running);
      findings.refuse([name], disruptionRefusal(running, plan.node));
      const roles = await findings.attempt([name], () =>
        own.maintain_roles.map((role) => findUserRole(role, found.folder)),
      );
      hosts[name] = {
        ...plan,
        ready: plan.ready || state.begun.includes("maintain"),
        roles,
        reboot: own.maintain_reboot,
      };
    }
    const pace =
      settings.worker_window === "1" ? "one node" : `one control plane or ${settings.worker_window} workers`;
    return { hosts, headline: `Maintain ${pace} at a time`, steps: members.map(stepOf) };
  },
};
