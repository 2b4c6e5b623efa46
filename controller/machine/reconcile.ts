import { isDeepStrictEqual } from "node:util";
import { memo } from "../../engine/memo.ts";
import { Turns } from "../../engine/transport/waiting.ts";
import type { NodeSighting, Workloads } from "../cluster/workloads.ts";
import type { Context } from "../context.ts";
import { holdFor, RECHECK_MS, type Hold } from "../hold.ts";
import { FINALIZER } from "../names.ts";
import { reconcilerFor } from "../reconciler.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import { conditionOf, writeStatus } from "../runtime/conditions.ts";
import { addFinalizer, hasFinalizer } from "../runtime/finalizers.ts";
import { beside, isDeleting, keyOf, type KubeObject, type Name } from "../runtime/objects.ts";
import { type Reconciler, wakeOwner, type Outcome } from "../runtime/queue.ts";
import { decide } from "./decide.ts";
import type { Goals } from "./goal.ts";
import { withRecordRestored } from "./host.ts";
import { syncNode } from "./node.ts";
import { observe } from "./observe.ts";
import { machineRecords } from "./record.ts";
import { statusOf } from "./status.ts";
import { playbooksOf, take } from "./steps.ts";
import type { View } from "./view.ts";

const clusterOf = (machine: Machine): Name => beside(machine, machine.spec.clusterRef.name);

class Machines {
  readonly #context: Context;
  readonly #workloads: Workloads;
  readonly #goals: Goals;
  /** A cluster's machines decide one after another, so each sees what the last has begun. */
  readonly #turns = new Map<string, Turns>();

  constructor(context: Context, workloads: Workloads, goals: Goals) {
    this.#context = context;
    this.#workloads = workloads;
    this.#goals = goals;
    context.machines.onChange((now, before) => {
      const cluster = before && !now && clusterOf(before);
      if (cluster && context.machinesOf(cluster).length === 0) this.#turns.delete(keyOf(cluster));
    });
  }

  async reconcile(key: Name): Promise<Outcome> {
    const machine = this.#context.machines.get(key);
    if (!machine || (isDeleting(machine) && !hasFinalizer(machine, FINALIZER))) return undefined;
    await addFinalizer(this.#context.api, MACHINE, machine, FINALIZER);
    const stop = await memo(this.#turns, keyOf(clusterOf(machine)), () => new Turns()).take(() =>
      this.#advance(key),
    );
    return stop && this.#report(stop.view, stop.hold);
  }

  #sight(machine: Machine): NodeSighting {
    return this.#workloads.sight(clusterOf(machine), machineRecords.of(machine).node?.name ?? "");
  }

  /** Takes steps until there is something to wait for, or the machine has gone. */
  async #advance(key: Name): Promise<{ view: View; hold?: Hold } | undefined> {
    for (;;) {
      const cached = this.#context.machines.get(key);
      if (!cached || !hasFinalizer(cached, FINALIZER)) return undefined;
      const machine = await withRecordRestored(cached, this.#context);
      const view = await observe(machine, this.#sight(machine), this.#context, this.#goals);
      const step = decide(view);
      if (step.do === "wait") return { view, hold: step.hold };
      try {
        await take(step, view, this.#context);
      } catch (error) {
        return { view, hold: holdFor(error) };
      }
    }
  }

  async #report(view: View, hold: Hold | undefined): Promise<Outcome> {
    const { api, machines } = this.#context;
    const sighting = this.#sight(view.machine);
    const latest = machines.get(view.machine.metadata) ?? view.machine;
    const { machine, fault } = await syncNode({ ...view, machine: latest }, sighting, api, this.#workloads);
    const newest = playbooksOf(machine, this.#context)[0]?.metadata.name;
    const { fields, conditions } = statusOf(view, hold ?? fault, sighting, newest);
    // A newer spec has woken it again.
    if (machine.metadata.generation === view.machine.metadata.generation)
      await writeStatus(api, MACHINE, machine, fields, conditions);
    return { recheckMs: Math.min(hold?.recheckMs ?? Infinity, RECHECK_MS.present) };
  }
}

/** All of an object that another's decision can depend on. */
const bearingOf = (object: KubeObject | undefined) =>
  object && [
    object.metadata.generation,
    object.metadata.annotations,
    object.metadata.labels,
    object.metadata.finalizers,
    isDeleting(object),
  ];

export function machineReconciler(context: Context, workloads: Workloads, goals: Goals): Reconciler {
  const { machines, playbooks, clusters, inventories, claims } = context;
  const all = new Machines(context, workloads, goals);
  const reconciler = reconcilerFor(context, MACHINE, machines, "Ready", (key) => all.reconcile(key));
  const wakeIn = (cluster: Name, test: (machine: Machine) => boolean = () => true) => {
    for (const machine of context.machinesOf(cluster).filter(test)) reconciler.wake(machine.metadata);
  };
  const wakeOn = (inventory: Name, test?: (machine: Machine) => boolean) => {
    for (const cluster of context.clustersOn(inventory)) wakeIn(cluster.metadata, test);
  };
  const isUnsettled = (machine: Machine) => conditionOf(machine, "UpToDate")?.status !== "True";

  wakeOwner(reconciler, playbooks, MACHINE);
  machines.onChange((now, before) => {
    const machine = now ?? before;
    if (machine && !isDeepStrictEqual(bearingOf(now), bearingOf(before)))
      wakeIn(clusterOf(machine), isUnsettled);
  });
  clusters.onChange((now, before) => {
    const [a, b] = [now, before].map(
      (cluster) => cluster && [bearingOf(cluster), conditionOf(cluster, "KubeconfigAvailable")],
    );
    const cluster = now ?? before;
    if (cluster && !isDeepStrictEqual(a, b)) wakeIn(cluster.metadata);
  });
  inventories.onChange((now, before) => {
    const inventory = now ?? before;
    if (inventory && now?.metadata.generation !== before?.metadata.generation) wakeOn(inventory.metadata);
  });
  claims.onChange((now, before) => {
    if (now || !before) return;
    reconciler.wake(beside(before, before.spec.machine));
    wakeOn(beside(before, before.spec.inventory), ({ status }) => status?.host === undefined);
  });
  workloads.onChange((cluster, node) =>
    wakeIn(cluster, ({ status }) => node === undefined || status?.nodeName === node),
  );
  return reconciler;
}
