// Random histories of a cluster's machines, each step chosen by the real `decide`.
import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { originOf } from "../../../controller/cluster/record.ts";
import { decide } from "../../../controller/machine/decide.ts";
import { playbookFor } from "../../../controller/machine/playbook.ts";
import { fc } from "../../support/properties.ts";

const VERSIONS = ["1.33.4", "1.33.5", "1.34.3"];
const FINALIZERS = ["keelson.dev/cleanup"];

class Fleet {
  cluster = {
    metadata: { name: "prod", namespace: "ns", finalizers: FINALIZERS, annotations: {} },
    spec: { inventoryRef: { name: "rack" }, retry: { limit: 2, delay: "1s" }, workerWindow: 2 },
  };
  origin = {};
  members = [];
  target = { version: 0, settings: 0 };
  /** The hosts that really hold a node, or part of one. */
  dirty = new Set();
  now = 0;
  #count = 0;

  add(role) {
    const name = `m${++this.#count}`;
    const metadata = { name, namespace: "ns", uid: name, finalizers: FINALIZERS };
    this.members.push({ machine: { metadata, spec: { role } }, record: {} });
  }

  delete(object) {
    object.metadata.deletionTimestamp = "now";
  }

  #withGoal(member) {
    const settings = `s${this.target.settings}`;
    const goal = {
      version: VERSIONS[this.target.version],
      settings,
      shared: settings,
      endpoint: "",
      means: "",
    };
    return { ...member, goal: member.record.host && goal };
  }

  /** Gives whether anything was done. */
  reconcile(member) {
    this.origin = originOf(this.origin, this.members);
    const peers = this.members.filter((other) => other !== member).map((peer) => this.#withGoal(peer));
    const view = {
      ...this.#withGoal(member),
      around: { cluster: this.cluster, origin: this.origin, peers },
      now: this.now,
    };
    const step = decide(view);
    const { name } = member.machine.metadata;
    if (step.do === "claim") member.record = { ...member.record, host: name };
    if (step.do === "become initialiser") this.origin = { initialiser: name };
    if (step.do === "save" || step.do === "withdraw") member.record = step.record;
    if (step.do === "start") {
      this.#checkStart(view, step.run);
      member.record = { ...member.record, run: step.run };
      member.playbook = { ...playbookFor(view, view.around, step.run, () => true), status: {} };
    }
    if (!member.record.run) member.playbook = undefined;
    if (step.do === "release") {
      assert.ok(!this.dirty.has(name), "a host is freed without being cleaned");
      this.members.splice(this.members.indexOf(member), 1);
    }
    return step.do !== "wait";
  }

  #checkStart({ machine, record, around: { peers } }, { operation }) {
    const isControlPlane = machine.spec.role === "ControlPlane";
    const [controlPlanes, workers] = ["ControlPlane", "Worker"].map((role) =>
      peers.filter((peer) => peer.machine.spec.role === role),
    );
    const disturbs = (name) => name === "upgrade" || name === "reconfigure";
    if (record.run) return;
    assert.ok(!controlPlanes.some((peer) => peer.record.run), "a run begins while a control plane changes");
    if (disturbs(operation) && !isControlPlane) {
      assert.ok(
        workers.filter(
          (peer) => disturbs(peer.record.run?.operation) && !peer.machine.metadata.deletionTimestamp,
        ).length < 2,
        "workerWindow",
      );
    }
    if (operation === "reset" && isControlPlane && this.cluster.metadata.deletionTimestamp)
      assert.deepEqual(workers, []);
    if (operation === "delete_node" && isControlPlane && record.node)
      assert.ok(
        controlPlanes.some((peer) => peer.record.node),
        "the last control plane",
      );
  }

  /** Moves a machine's Playbook on. `ending` is how it ends, if it has begun. */
  advance({ playbook, record, machine }, ending) {
    if (!playbook || playbook.status.result) return false;
    const { host, run } = record;
    if (!playbook.status.phase) {
      playbook.status = { phase: "Running", startTime: "1970-01-01T00:00:00Z" };
      if (playbook.spec.vars.create_cluster)
        assert.deepEqual(
          [...this.dirty].filter((other) => other !== host),
          [],
          "a second cluster",
        );
      playbook.wasDirty = this.dirty.has(host);
      if (run.operation === "add_node") this.dirty.add(host);
      return true;
    }
    const isClean =
      ending === "untouched"
        ? !playbook.wasDirty
        : ending === "Completed" && ["delete_node", "reset"].includes(run.operation);
    if (isClean) this.dirty.delete(host);
    const caHash = ending === "Completed" && machine.spec.role === "ControlPlane" ? "sha256:ca" : undefined;
    const result =
      ending === "untouched" ? { reason: "TaskFailed", untouched: true } : { reason: ending, caHash };
    playbook.status = { phase: ending === "Completed" ? "Succeeded" : "Failed", result };
    return true;
  }

  settle() {
    for (let [rounds, isBusy] = [0, true]; isBusy; rounds++) {
      assert.ok(rounds < 500, "it never comes to rest");
      this.now += 3_600_000;
      isBusy = this.members
        .slice()
        .flatMap((member) => [this.reconcile(member), this.advance(member, "Completed")])
        .includes(true);
    }
  }
}

describe("machines' decisions", () => {
  const on =
    (act) =>
    (fleet, [index, ending]) =>
      fleet.members.length > 0 && act(fleet, fleet.members[index % fleet.members.length], ending);
  const EVENTS = {
    reconcile: [30, on((fleet, member) => fleet.reconcile(member))],
    advance: [20, on((fleet, member, ending) => fleet.advance(member, ending))],
    wait: [4, (fleet) => (fleet.now += 2000)],
    "lose a Playbook": [2, on((_fleet, member) => (member.playbook = undefined))],
    add: [2, (fleet, [index]) => fleet.add(index % 2 ? "Worker" : "ControlPlane")],
    delete: [1, on((fleet, member) => fleet.delete(member.machine))],
    upgrade: [1, (fleet) => (fleet.target.version = Math.min(fleet.target.version + 1, VERSIONS.length - 1))],
    reconfigure: [1, (fleet, [index]) => (fleet.target.settings = index % 3)],
  };
  const detail = fc.tuple(
    fc.nat(99),
    fc.constantFrom("Completed", "Completed", "Completed", "TaskFailed", "Cancelled", "untouched"),
  );
  const event = fc.oneof(
    ...Object.entries(EVENTS).map(([name, [weight]]) => ({
      weight,
      arbitrary: fc.tuple(fc.constant(name), detail),
    })),
  );

  it("keep the cluster's order through 1,000 histories, converge, and leave no host dirty", () => {
    const property = fc.property(
      fc.boolean(),
      fc.array(event, { maxLength: 300, size: "max" }),
      (isBuilt, events) => {
        const fleet = new Fleet();
        for (const role of ["ControlPlane", "ControlPlane", "Worker", "Worker", "Worker"]) fleet.add(role);
        if (isBuilt) fleet.settle();
        for (const [name, value] of events) EVENTS[name][1](fleet, value);

        fleet.add("ControlPlane");
        fleet.cluster.metadata.annotations["keelson.dev/retry"] = "again";
        fleet.settle();
        const { version, settings } = fleet.target;
        for (const { machine, record } of fleet.members) {
          assert.deepEqual(
            [
              machine.metadata.deletionTimestamp,
              record.version,
              record.settings,
              record.upgrading,
              record.failure,
            ],
            [undefined, VERSIONS[version], `s${settings}`, undefined, undefined],
          );
        }
        for (const object of [fleet.cluster, ...fleet.members.map(({ machine }) => machine)])
          fleet.delete(object);
        fleet.settle();
        assert.deepEqual([fleet.members, [...fleet.dirty]], [[], []]);
      },
    );
    fc.assert(property, { numRuns: 1000 });
  }).timeout(120_000);
});
