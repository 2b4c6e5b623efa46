// Carries out what `decide` chose. Each step is saved before anything acts on it.
import { clusterRecords } from "../cluster/record.ts";
import type { Context } from "../context.ts";
import { FINALIZER } from "../names.ts";
import { recordOf } from "../playbook/record.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import { PLAYBOOK, type Playbook } from "../resources/playbook.ts";
import { removeFinalizer } from "../runtime/finalizers.ts";
import { owns } from "../runtime/objects.ts";
import type { Step } from "./decide.ts";
import { claimHost, releaseHost } from "./host.ts";
import { inventoryOf } from "./observe.ts";
import { playbookFor } from "./playbook.ts";
import { machineRecords, type MachineRecord, type Run } from "./record.ts";
import type { Surroundings, View } from "./view.ts";

const KEPT_PLAYBOOKS = 3;

const numberOf = ({ metadata }: Playbook) => Number(/-(\d+)-[a-z-]+$/.exec(metadata.name)?.[1]);

/** Newest first. */
export const playbooksOf = (machine: Machine, context: Context): Playbook[] =>
  context
    .playbooksOf(machine.metadata)
    .filter((playbook) => owns(machine, playbook))
    .sort((a, b) => numberOf(b) - numberOf(a));

async function save(
  { machine, record: before }: View,
  record: MachineRecord,
  context: Context,
): Promise<void> {
  const { api, events } = context;
  await machineRecords.save(api, machine, record);
  const { failure, last } = record;
  if (failure && failure !== before.failure)
    events.record(MACHINE, machine, "Warning", "PlaybookFailed", failure.message);
  if (last !== before.last)
    events.record(MACHINE, machine, "Normal", "PlaybookSucceeded", `${before.run?.name} succeeded`);
  // Their outcomes are in the record now.
  for (const old of playbooksOf(machine, context).slice(KEPT_PLAYBOOKS)) {
    if (recordOf(old).result && old.metadata.name !== record.run?.name) await api.delete(PLAYBOOK, old);
  }
}

async function start(view: View, around: Surroundings, run: Run, context: Context): Promise<void> {
  const { api, events } = context;
  const { hosts = {} } = inventoryOf(around.cluster, context).spec;
  const playbook = playbookFor(view, around, run, (host) => Object.hasOwn(hosts, host));
  // Even if nothing changes, this fails for a stale machine, whose run may be over and pruned.
  await machineRecords.save(api, view.machine, { ...view.record, run });
  await api.create(PLAYBOOK, playbook);
  events.record(MACHINE, view.machine, "Normal", "PlaybookCreated", `Created ${run.name}`);
}

async function release({ machine, record }: View, context: Context): Promise<void> {
  const { api, events } = context;
  for (const playbook of playbooksOf(machine, context)) await api.delete(PLAYBOOK, playbook);
  await releaseHost(machine, context);
  if (record.touched ?? record.uncleaned)
    events.record(MACHINE, machine, "Warning", "HostQuarantined", `${record.host} was not cleaned`);
  await removeFinalizer(api, MACHINE, machine, FINALIZER);
}

export async function take(step: Step, view: View, context: Context): Promise<void> {
  const { api, events } = context;
  const { machine, record, around, playbook } = view;
  if (step.do === "save") await save(view, step.record, context);
  else if (step.do === "release") await release(view, context);
  else if (step.do === "cancel" && playbook) await api.delete(PLAYBOOK, playbook);
  else if (step.do === "withdraw" && playbook) {
    await api.delete(PLAYBOOK, playbook, { unchanged: true });
    await save(view, step.record, context);
  } else if (step.do === "start" && around) await start(view, around, step.run, context);
  else if (step.do === "become initialiser" && around) {
    await clusterRecords.save(api, around.cluster, { ...around.origin, initialiser: machine.metadata.name });
  } else if (step.do === "claim" && around) {
    const host = await claimHost(machine, inventoryOf(around.cluster, context), context);
    await machineRecords.save(api, machine, { ...record, host });
    events.record(MACHINE, machine, "Normal", "HostClaimed", `Claimed ${host}`);
  }
}
