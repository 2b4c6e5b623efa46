import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { policyOf } from "../../../controller/pool/policy.ts";
import { fc } from "../../support/properties.ts";
import { poolSpec, World } from "./world.ts";

const namesIn = (world) => world.machines.map(({ name }) => name).join(" ");
const zonesIn = (world) =>
  world.machines
    .map(({ host }) => host.zone)
    .sort()
    .join("");

/** A pool at its size, with its moves so far forgotten. */
function built(spec, hosts?) {
  const world = new World(spec, hosts);
  world.settle();
  world.moves = [];
  return world;
}
const movesOf = ({ moves }) => moves.map((move) => [move.do, move.seat?.name].filter(Boolean).join(" "));

describe("a pool's decisions", () => {
  const amount = fc.oneof(fc.nat(3), fc.constantFrom("25%", "50%"));
  const rollout = fc.record({
    strategy: fc.constantFrom("Auto", "InPlace", "Rolling"),
    maxSurge: amount,
    maxUnavailable: amount,
    minReadySeconds: fc.constantFrom(0, 25),
  });
  const healing = fc.record({ enabled: fc.boolean(), maxAtOnce: fc.integer({ min: 1, max: 2 }) });
  const pick = (items, index) => items[index % items.length];
  const onMachine = (act) => (world, index) =>
    world.machines.length > 0 && act(world, pick(world.machines, index));

  const EVENTS = {
    reconcile: [12, fc.constantFrom(0, 0, 1, 2, 5), (world, age) => world.reconcile(age)],
    step: [24, fc.nat(99), onMachine((world, machine) => world.step(machine))],
    tick: [6, fc.constant(0), (world) => world.tick()],
    "flip a host": [2, fc.nat(99), onMachine((_world, { host }) => host && (host.isDead = !host.isDead))],
    "break runs": [1, fc.boolean(), (world, isBroken) => (world.isBroken = isBroken)],
    "lose sight": [1, fc.constantFrom(true, false, false), (world, isBlind) => (world.isBlind = isBlind)],
    delete: [1, fc.nat(99), onMachine((world, machine) => world.change(machine, { isDeleting: true }))],
    mark: [
      1,
      fc.nat(99),
      (world, index) =>
        onMachine((_world, machine) =>
          world.change(machine, { [pick(["goesFirst", "isToBeReplaced", "holdsVolume"], index)]: true }),
        )(world, index),
    ],
    resize: [1, fc.nat(6), (world, replicas) => (world.spec.replicas = replicas)],
    retarget: [
      2,
      fc.record({ version: fc.nat(1), settings: fc.nat(2) }),
      (world, target) => (world.target = target),
    ],
    "change strategy": [1, rollout, (world, value) => (world.spec.rollout = value)],
    "wait for the control planes": [
      1,
      fc.constantFrom(true, false, false),
      (world, isHeld) => (world.isHeld = isHeld),
    ],
    hibernate: [
      1,
      fc.constantFrom(true, false, false),
      (world, isHibernated) => (world.isHibernated = isHibernated),
    ],
  };
  const event = fc.oneof(
    ...Object.entries(EVENTS).map(([name, [weight, value]]) => ({
      weight,
      arbitrary: fc.tuple(fc.constant(name), value),
    })),
  );

  for (const role of ["Worker", "ControlPlane"]) {
    it(`keep quorum, maxSurge and maxUnavailable through 2,000 histories of a ${role} pool, and converge`, () => {
      const seen = new Set();
      const spec = fc.record({ replicas: fc.nat(6), rollout, healing });
      const property = fc.property(
        spec,
        fc.array(event, { maxLength: 250, size: "max" }),
        (given, events) => {
          const world = built({ ...given, role });
          for (const [name, value] of events) EVENTS[name][2](world, value);

          Object.assign(world, { isBroken: false, isBlind: false, isHibernated: false, isHeld: false });
          // Where healing can deal with it, one host stays dead.
          const members = world.staying.filter(({ hasJoined }) => hasJoined);
          const isSpared =
            role === "ControlPlane" &&
            (members.length < 3 ||
              members.length < world.machines.filter(({ hasJoined }) => hasJoined).length);
          const lost =
            given.healing.enabled && !isSpared
              ? members.find(({ host, holdsVolume }) => host.isDead && !holdsVolume)?.host
              : undefined;
          for (const host of world.hosts)
            Object.assign(host, { isDead: host === lost, isQuarantined: false });
          assert.deepEqual(Object.values(world.settle(600_000)).filter(Boolean), []);
          assert.equal(world.machines.length, world.policy.desired);
          for (const machine of world.machines) {
            assert.ok(
              world.isUp(machine) &&
                !world.isOutdated(machine) &&
                !machine.isToBeReplaced &&
                !machine.hasTurn &&
                !machine.isDeleting,
            );
          }
          for (const move of world.moves) seen.add(move.why ?? move.do);
        },
      );
      fc.assert(property, { numRuns: 2000 });
      assert.equal(seen.size, 8, `The histories only led to: ${[...seen].join("; ")}`);
    }).timeout(120_000);
  }

  it("clamp the size, and round percentages as Deployments do", () => {
    const of = (spec) => {
      const { desired, maxSurge, maxUnavailable } = policyOf(poolSpec(spec));
      return [desired, maxSurge, maxUnavailable];
    };
    assert.deepEqual(
      of({ replicas: 30, maxReplicas: 10, rollout: { maxSurge: "25%", maxUnavailable: "25%" } }),
      [10, 3, 2],
    );
    assert.deepEqual(
      of({ replicas: 0, minReplicas: 5, rollout: { maxSurge: 0, maxUnavailable: "10%" } }),
      [5, 1, 0],
    );
    assert.deepEqual(
      of({ role: "ControlPlane", replicas: 0, rollout: { maxSurge: 4, maxUnavailable: 4 } }),
      [1, 1, 0],
    );
    assert.deepEqual(of({ role: "ControlPlane", replicas: 3, rollout: { maxSurge: 0 } }), [3, 0, 1]);
  });

  it("shrink by marked machines, those that never joined, unhealthy ones, outdated ones and the oldest", () => {
    const world = built({ replicas: 6, rollout: { strategy: "InPlace" } });
    const [m1, m2, m3, m4, m5] = world.machines;
    for (const [index, machine] of world.machines.entries())
      Object.assign(machine, { createdAt: -index, host: { ...machine.host, zone: "a" } });
    m1.goesFirst = true;
    m2.hasJoined = false;
    m3.host.isDead = true;
    m4.settings = -1;
    world.spec.replicas = 1;
    for (let count = 0; count < 5; count++) world.reconcile();
    assert.deepEqual(
      movesOf(world),
      ["m1", "m2", "m3", "m4", "m6"].map((name) => `remove ${name}`),
    );
    assert.deepEqual(world.staying, [m5]);
  });

  it("spread machines over zones as it grows, rolls and shrinks", () => {
    const world = built({ replicas: 6 });
    assert.equal(zonesIn(world), "aabbcc");
    world.target.settings = 1;
    world.settle();
    assert.equal(zonesIn(world), "aabbcc");
    world.spec.replicas = 3;
    world.settle();
    assert.equal(zonesIn(world), "abc");
  });

  for (const replicas of [1, 2]) {
    it(`surge and shrink back when ${replicas} control planes roll, even with maxSurge 0`, () => {
      const world = built({ role: "ControlPlane", replicas, rollout: { maxSurge: 0, maxUnavailable: 1 } });
      world.target.settings = 1;
      world.settle();
      assert.deepEqual(movesOf(world), ["create", "remove m1", "create", "remove m2"].slice(0, 2 * replicas));
    });
  }

  it("say that hosts are lacking, and go on when one appears", () => {
    const world = built({ replicas: 3 }, 2);
    assert.equal(world.settle().size.reason, "NoFreeHost");
    world.hosts.push({ zone: "c", isDead: false });
    assert.equal(world.settle().size, undefined);
    assert.equal(namesIn(world), "m1 m2 m3");
  });

  for (const strategy of ["Rolling", "InPlace"]) {
    it(`halt a ${strategy} rollout at its first failure`, () => {
      const world = built({ replicas: 4, rollout: { strategy } });
      Object.assign(world, { isBroken: true, target: { version: 1, settings: 0 } });
      assert.equal(world.settle().rollout.reason, "Halted");
      assert.equal(world.moves.length, 1);
    });
  }

  describe("about a dead Node", () => {
    function withDead(count, spec = {}) {
      const world = built({ replicas: 5, healing: { enabled: true }, ...spec });
      for (const { host } of world.machines.slice(0, count)) host.isDead = true;
      return world;
    }

    it("replace it once its time is up, one at a time, and quarantine its host", () => {
      const world = withDead(2);
      assert.deepEqual(world.reconcile(), {
        tidy: undefined,
        healing: undefined,
        size: undefined,
        rollout: undefined,
      });
      world.settle();
      assert.deepEqual(movesOf(world), [
        "remove m1",
        "presume m1",
        "create",
        "remove m2",
        "presume m2",
        "create",
      ]);
      assert.equal(world.hosts.filter(({ isQuarantined }) => isQuarantined).length, 2);
    });

    it("spare it unless healing is on, if it holds a volume, if the view is in doubt, or for quorum's sake", () => {
      const [off, holding, blind] = [withDead(1, { healing: {} }), withDead(1), withDead(1)];
      const quorum = withDead(2, { role: "ControlPlane", replicas: 3 });
      holding.machines[0].holdsVolume = true;
      blind.isBlind = true;
      const reasons = [off, holding, blind, quorum].map((world) => [
        world.settle().healing?.reason,
        world.moves.length,
      ]);
      assert.deepEqual(reasons, [
        [undefined, 0],
        ["LocalVolume", 0],
        [undefined, 0],
        ["Quorum", 0],
      ]);
    });

    it("back off when a successor dies too", () => {
      const world = withDead(1);
      world.settle();
      world.machines.at(-1).host.isDead = true;
      assert.equal(world.settle().healing.reason, "BackingOff");
      world.settle(600_000);
      assert.equal(world.moves.filter(({ healings }) => healings === 2).length, 1);
    });

    it("let no change in place go on while the successor of its victim cannot join", () => {
      const world = withDead(1, { replicas: 3, rollout: { strategy: "InPlace" } });
      Object.assign(world, { target: { version: 0, settings: 1 } });
      world.hosts.length = 3;
      world.settle();
      assert.deepEqual(
        movesOf(world).filter((move) => move.startsWith("give")),
        ["give turn m1"],
      );
    });

    it("remove a control plane before adding its successor", () => {
      const world = withDead(1, { role: "ControlPlane", replicas: 3 });
      world.settle();
      assert.deepEqual(movesOf(world), ["remove m1", "presume m1", "create"]);
    });
  });
});
