// A model of one pool's machines, hosts and etcd, in which the real `decide` makes the pool's moves.
import assert from "node:assert/strict";
import { quorumOf } from "../../../cluster/rules/etcd.ts";
import { decide } from "../../../controller/pool/decide.ts";
import { policyOf } from "../../../controller/pool/policy.ts";

const TICK_MS = 10_000;
const HOSTS = 15;
const HOLD = { reason: "WaitingForUpgrade", message: "Waiting for the control planes" };

export const poolSpec = ({ rollout = {}, healing = {}, ...rest } = {}) => ({
  role: "Worker",
  replicas: 3,
  timeouts: { health: "1m" },
  ...rest,
  rollout: { strategy: "Rolling", maxSurge: 1, maxUnavailable: 0, minReadySeconds: 0, ...rollout },
  healing: { enabled: false, maxAtOnce: 1, ...healing },
});

export class World {
  spec;
  /** A control plane's `version` changes only in place. */
  target = { version: 0, settings: 0 };
  hosts;
  machines = [];
  now = 0;
  isBlind = false;
  isHibernated = false;
  /** Runs fail while this is set. */
  isBroken = false;
  moves = [];
  /** Workers wait while this is set, as they do for the control planes. */
  isHeld = false;
  #lastHealing;
  #created = 0;
  /** Earlier readings, newest first. */
  #past = [];

  constructor(spec, hosts = HOSTS) {
    this.spec = poolSpec(spec);
    this.hosts = Array.from({ length: hosts }, (_, index) => ({
      zone: "abc"[index % 3],
      isDead: false,
      isQuarantined: false,
    }));
  }

  get policy() {
    return policyOf(this.spec);
  }

  get staying() {
    return this.machines.filter(({ isDeleting }) => !isDeleting);
  }

  get #members() {
    return this.machines.filter(({ hasJoined }) => hasJoined);
  }

  get #freeHosts() {
    return this.hosts.filter(
      (host) => !host.isQuarantined && !this.machines.some((machine) => machine.host === host),
    );
  }

  isUp = (machine) => machine.hasJoined && !machine.host.isDead && machine.run !== "update";

  isOutdated = ({ hasJoined, version, settings }) =>
    hasJoined && (version !== this.target.version || settings !== this.target.settings);

  #isHeldBack(machine) {
    if (!this.policy.isControlPlane) return this.isHeld && (!machine.hasJoined || this.isOutdated(machine));
    return !machine.hasJoined && this.#members.some(({ version }) => version !== this.target.version);
  }

  #read() {
    for (const machine of this.machines) {
      if (machine.wasUp !== this.isUp(machine))
        Object.assign(machine, { wasUp: this.isUp(machine), since: this.now });
    }
    return new Map(this.machines.map((machine) => [machine.name, { ...machine }]));
  }

  /** The pool always sees its own writes. All else may be `age` readings old. */
  #view(age) {
    this.#past = [this.#read(), ...this.#past.slice(0, 5)];
    const [fresh] = this.#past;
    const old = this.#past[age] ?? fresh;
    const seats = [...fresh.values()].map((current) => {
      const stale = old.get(current.name);
      const machine = stale?.written === current.written ? stale : current;
      const isHealthy = machine.hasJoined && this.isBlind ? undefined : machine.wasUp;
      return {
        ...machine,
        zone: machine.host?.zone ?? machine.zone,
        hasHost: machine.host !== undefined,
        isHealthy,
        steadySince: isHealthy ? machine.since : undefined,
        downSince: machine.hasJoined && isHealthy === false ? machine.since : undefined,
        holdsVolume: machine.holdsVolume,
        isOutdated: this.isOutdated(machine),
        lacksShared:
          this.policy.isControlPlane && machine.hasJoined && machine.version !== this.target.version,
        hold: this.#isHeldBack(machine) ? HOLD : undefined,
        isRunning: machine.run !== undefined,
        isStranded: machine.hasFailed && !machine.hasJoined && !machine.run && machine.host.isDead,
      };
    });
    return {
      ...this.policy,
      seats,
      freeHosts: this.#freeHosts.map(({ zone, isDead }) => ({ zone, isDown: isDead })),
      otherControlPlanes: [],
      isHibernated: this.isHibernated && !this.policy.isControlPlane,
      doubt: this.isBlind ? "the cluster's API does not answer" : undefined,
      joinHold: this.isHeld && !this.policy.isControlPlane ? HOLD : undefined,
      lastHealing: this.#lastHealing,
      now: this.now,
    };
  }

  /** Gives the decision, after checking and making its move. */
  reconcile(age = 0) {
    const state = this.#view(age);
    const decision = decide(state);
    const { move } = decision;
    if (!move) return decision;
    const machine = this.machines.find(({ name }) => name === move.seat?.name);
    // A compare-and-swap fails on a machine that has changed.
    if (machine && machine.changes !== move.seat.changes) return decision;
    this.#check(move, state);
    if (age === 0) this.#checkInTruth(move, machine);
    this.moves.push(move);
    if (move.do === "create") {
      const name = `m${++this.#created}`;
      this.machines.push({
        name,
        zone: move.zone,
        createdAt: this.now,
        hasJoined: false,
        isDeleting: false,
        hasFailed: false,
        goesFirst: false,
        isToBeReplaced: false,
        hasTurn: false,
        holdsVolume: false,
        changes: 0,
        written: 0,
      });
      return decision;
    }
    const changes = {
      remove: { isDeleting: true },
      "give turn": { hasTurn: true, hasUsedTurn: false },
      "end turn": { hasTurn: false, isToBeReplaced: machine.isToBeReplaced || move.thenReplace },
      presume: { isPresumedDead: move.isDead },
    };
    if (move.healings) this.#lastHealing = { time: this.now, inARow: move.healings };
    this.change(machine, { ...changes[move.do], written: machine.written + 1 });
    return decision;
  }

  change(machine, changes) {
    Object.assign(machine, changes, { changes: machine.changes + 1 });
  }

  /** The promises of the docs, held against what the pool could know. */
  #check(move, { seats, desired, maxSurge, maxUnavailable, minReadyMs, isControlPlane, maxHealing, doubt }) {
    const kept = seats.filter(({ isDeleting }) => !isDeleting);
    const serves = (seat) =>
      seat.isHealthy && !seat.isDeleting && !seat.hasTurn && this.now - seat.steadySince >= minReadyMs;
    const members = seats.filter(({ hasJoined }) => hasJoined);
    const { seat } = move;
    if (move.do === "create") {
      const draining = seats.filter((one) => one.isDeleting && one.hasJoined && !one.hasFailed);
      assert.ok(kept.length + draining.length < desired + maxSurge, "maxSurge");
      if (isControlPlane) assert.ok(kept.every(serves), "a control plane is added while another is not well");
    }
    if (move.do === "presume") assert.ok(move.isDead ? !doubt && seat.isHealthy === false : seat.isHealthy);
    if (move.do !== "remove") return;
    if (serves(seat) && !seat.goesFirst)
      assert.ok(seats.filter(serves).length > desired - maxUnavailable, "maxUnavailable");
    if (move.healings) {
      assert.ok(
        !doubt && !seat.holdsVolume && members.filter(({ isDeleting }) => isDeleting).length < maxHealing,
        "healing",
      );
    }
    if (isControlPlane && seat.hasJoined) {
      const others = members.filter((one) => one !== seat);
      assert.ok(
        others.length > 0 && others.filter(({ isHealthy }) => isHealthy).length >= quorumOf(others.length),
        "quorum",
      );
      assert.ok(!others.some((one) => one.isDeleting || one.hasTurn), "one control plane at a time");
    }
  }

  /** With a fresh view, no move takes a working machine that the pool or etcd cannot spare. */
  #checkInTruth(move, machine) {
    const { desired, maxUnavailable, isControlPlane } = this.policy;
    if (!["remove", "give turn"].includes(move.do) || !machine.hasJoined) return;
    const working = this.staying.filter(
      (other) => other !== machine && this.isUp(other) && !other.hasTurn,
    ).length;
    if (isControlPlane && move.do === "remove")
      assert.ok(working >= quorumOf(this.#members.length - 1), "quorum, in truth");
    if (!this.isUp(machine) || machine.goesFirst || this.isBlind) return;
    const cannotGrow = this.machines.some((other) => !other.hasJoined && this.#isHeldBack(other));
    const size = cannotGrow ? this.#members.length : desired;
    const floor = move.do === "remove" ? desired - maxUnavailable : size - Math.max(1, maxUnavailable);
    const wasAvailable = this.now - machine.since >= this.policy.minReadyMs && !machine.hasTurn;
    if (wasAvailable) assert.ok(working >= floor, "maxUnavailable, in truth");
  }

  #needs(machine) {
    const hibernates = this.isHibernated && !this.policy.isControlPlane;
    const isLast = this.policy.isControlPlane && machine.hasJoined && this.#members.length === 1;
    if (machine.isDeleting && isLast && machine.version !== this.target.version) return "update";
    if (machine.isDeleting || (hibernates && machine.hasJoined)) return "leave";
    if (!machine.hasJoined) return hibernates ? undefined : "join";
    return machine.hasTurn && this.isOutdated(machine) ? "update" : undefined;
  }

  /** One step of a machine's own reconciler, or the end of its run. */
  step(machine) {
    const { isControlPlane } = this.policy;
    if (machine.run) return this.#finish(machine);
    if (machine.isDeleting && !machine.hasJoined)
      return void this.machines.splice(this.machines.indexOf(machine), 1);
    if (!machine.host) {
      const free = this.#freeHosts.toSorted(
        (a, b) => a.isDead - b.isDead || (b.zone === machine.zone) - (a.zone === machine.zone),
      );
      return this.change(machine, { host: free[0] });
    }
    const run = this.#needs(machine);
    const needed = run ?? (this.isOutdated(machine) ? "update" : undefined);
    if (machine.hasFailed && machine.lastRun !== needed) this.change(machine, { hasFailed: false });
    const waits = this.machines.some((other) => other.run) || (run === "leave" && this.#members.length === 1);
    if (run && !(isControlPlane && waits) && (run === "leave" || !this.#isHeldBack(machine)))
      this.change(machine, { run, lastRun: run, goal: { ...this.target } });
    return undefined;
  }

  #finish(machine) {
    const { run, host, goal, isPresumedDead } = machine;
    const alive = (members) =>
      members.filter((member) => !member.host.isDead).length >= quorumOf(members.length);
    const gate = run === "leave" ? [this.#members, this.#members.filter((other) => other !== machine)] : [];
    const isRefused = this.policy.isControlPlane && !gate.every(alive);
    const hasFailed = this.isBroken || isRefused || (host.isDead && !(run === "leave" && isPresumedDead));
    const outcome =
      run === "leave"
        ? { hasJoined: false }
        : { hasJoined: true, ...goal, wasUp: undefined, hasUsedTurn: run === "update" };
    this.change(machine, { run: undefined, hasFailed, ...(!hasFailed && outcome) });
    if (!hasFailed && run === "leave" && host.isDead) host.isQuarantined = true;
  }

  tick(ms = TICK_MS) {
    this.now += ms;
    const hosts = this.machines.flatMap(({ host }) => host ?? []);
    assert.equal(new Set(hosts).size, hosts.length, "one machine per host");
  }

  /** Lets everything run, with no new fault, until nothing has moved for longer than any timeout. */
  settle(tickMs = TICK_MS) {
    let decision;
    for (let [rounds, quiet] = [0, 0]; quiet < 10; rounds++) {
      assert.ok(rounds < 500, "it never comes to rest");
      const before = this.#outline();
      while ((decision = this.reconcile()).move) assert.ok(this.moves.length < 10_000, "it moves for ever");
      for (const machine of this.machines.slice()) this.step(machine);
      this.tick(tickMs);
      quiet = this.#outline() === before ? quiet + 1 : 0;
    }
    return decision;
  }

  #outline() {
    return [
      this.moves.length,
      ...this.machines.map(({ name, hasJoined, version, settings }) => [name, hasJoined, version, settings]),
    ].join();
  }
}
