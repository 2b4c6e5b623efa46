import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { decideMembership, holdsCluster } from "../../../cluster/rules/membership.ts";
import { fc } from "../../support/properties.ts";
import { BARE, controlPlaneOf, workerOf } from "../fixtures.ts";

const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const unfinished = (operation) => ({ operation, identity: "" });

const anyState = fc
  .record({
    caHash: optional(fc.constantFrom("A", "B")),
    hasKubeletConf: fc.boolean(),
    hasEtcdData: fc.boolean(),
    isControlPlane: fc.boolean(),
    unfinished: optional(fc.constantFrom("init", "join").map(unfinished)),
  })
  .map((state) => ({ ...state, isControlPlane: state.isControlPlane || state.hasEtcdData }));

const anyHosts = fc
  .array(
    fc.record({
      controlPlane: fc.boolean(),
      targeted: fc.boolean(),
      registered: fc.boolean(),
      kubeadm: fc.oneof(fc.constantFrom(undefined, BARE, BARE, workerOf("A"), controlPlaneOf("A")), anyState),
    }),
    { maxLength: 4 },
  )
  .map((hosts) => hosts.map((host, index) => ({ ...host, name: `h${index}` })));

/** Checks `rule` for each host that an accepted decision gives `action`, and that there were such hosts. */
function whenever(action, rule) {
  let cases = 0;
  const property = fc.property(anyHosts, (hosts) => {
    const { actions, problems } = decideMembership(hosts);
    if (problems.length > 0) return;
    for (const host of hosts.filter(({ name }) => actions.get(name) === action)) {
      cases += 1;
      rule(host, hosts, actions);
    }
  });
  fc.assert(property, { numRuns: 5000 });
  assert.ok(cases > 20, `only ${cases} cases`);
}

const control = (name, kubeadm, targeted = true) => ({ name, controlPlane: true, targeted, kubeadm });
const worker = (name, kubeadm, more = {}) => ({
  name,
  controlPlane: false,
  targeted: true,
  kubeadm,
  ...more,
});

function outcome(...hosts) {
  const { actions, problems } = decideMembership(hosts);
  return problems.length > 0
    ? problems.map(({ message }) => message).join("\n")
    : Object.fromEntries(actions);
}

describe("decideMembership", () => {
  it("initialises one host, only if every other control plane is known to be bare", () => {
    whenever("init", (host, hosts, actions) => {
      assert.equal([...actions.values()].filter((action) => action === "init").length, 1);
      for (const other of hosts.filter((other) => other.controlPlane && other !== host)) {
        assert.deepEqual({ ...BARE, ...JSON.parse(JSON.stringify(other.kubeadm)) }, BARE);
      }
      const { caHash, hasKubeletConf, isControlPlane, unfinished } = host.kubeadm;
      assert.ok(unfinished?.operation === "init" || !(caHash || hasKubeletConf || isControlPlane));
    });
  });

  it("joins only a targeted host that holds no other cluster's CA, and etcd data only from its own unfinished join", () => {
    whenever("join", ({ targeted, controlPlane, kubeadm }, hosts, actions) => {
      assert.ok(
        targeted && (!kubeadm.hasEtcdData || (controlPlane && kubeadm.unfinished.operation === "join")),
      );
      assert.ok(kubeadm.unfinished || !kubeadm.hasKubeletConf);
      const sponsors = hosts.filter(
        (host) => host.controlPlane && (actions.get(host.name) === "init" || host.kubeadm?.isControlPlane),
      );
      assert.ok(sponsors.some((sponsor) => [undefined, sponsor.kubeadm.caHash].includes(kubeadm.caHash)));
    });
  });

  it("accepts a member only if a control plane has its CA", () => {
    whenever("none", ({ kubeadm }, hosts) => {
      assert.ok(kubeadm.caHash);
      assert.ok(hosts.some((host) => host.controlPlane && host.kubeadm?.caHash === kubeadm.caHash));
    });
  });

  it("decides the same in any order, and for every targeted host that it can see", () => {
    fc.assert(
      fc.property(anyHosts, (hosts) => {
        const [forwards, backwards] = [decideMembership(hosts), decideMembership(hosts.toReversed())];
        assert.equal(forwards.problems.length > 0, backwards.problems.length > 0);
        if (forwards.problems.length > 0) return;
        // Of several bare control planes, the first creates the cluster.
        const entering = ({ actions }) =>
          new Map([...actions].map(([name, action]) => [name, action !== "none"]));
        assert.deepEqual(entering(forwards), entering(backwards));
        assert.equal(forwards.actions.size, hosts.filter((host) => host.targeted && host.kubeadm).length);
      }),
      { numRuns: 2000 },
    );
  });

  it("never initialises, nor resumes an init, with create_cluster off or a CA given", () => {
    const intents = fc.constantFrom(
      { create_cluster: false },
      { cluster_ca_hash: "A" },
      { create_cluster: true, cluster_ca_hash: "B" },
    );
    let withheld = 0;
    const property = fc.property(anyHosts, intents, (hosts, intent) => {
      const { actions, problems } = decideMembership(hosts, intent);
      assert.ok(![...actions.values()].includes("init"));
      if (![...decideMembership(hosts).actions.values()].includes("init")) return;
      withheld += 1;
      assert.ok(problems.some(({ message }) => message.includes("none is created because")));
    });
    fc.assert(property, { numRuns: 3000 });
    assert.ok(withheld > 20, `only ${withheld} cases`);
  });

  it("with a CA given, refuses any other, and otherwise decides on a running cluster as without it", () => {
    const property = fc.property(anyHosts, (hosts) => {
      const pinned = decideMembership(hosts, { cluster_ca_hash: "A" });
      const strangers = hosts.filter(
        (host) => (host.controlPlane || host.targeted) && host.kubeadm?.caHash === "B",
      );
      for (const { name } of strangers) assert.ok(pinned.problems.some(({ hosts }) => hosts.includes(name)));
      if (strangers.length > 0) assert.equal(pinned.actions.size, 0);
      else if (hosts.some(holdsCluster)) assert.deepEqual(pinned, decideMembership(hosts));
    });
    fc.assert(property, { numRuns: 3000 });
  });

  it("joins a worker through a live control plane while the one listed first is dead", () => {
    const hosts = [
      control("a", undefined, false),
      control("b", controlPlaneOf("A"), false),
      worker("w", BARE),
    ];
    assert.deepEqual(outcome(...hosts), { w: "join" });
  });

  it("creates no new cluster for the workers of a wiped control plane", () => {
    assert.match(outcome(control("a", BARE), worker("w", workerOf("A"))), /another cluster/);
  });

  it("resumes an init where it began, and joins the other control planes", () => {
    const begun = { ...controlPlaneOf("A"), unfinished: unfinished("init") };
    assert.deepEqual(outcome(control("a", BARE), control("b", begun)), { a: "join", b: "init" });
    assert.match(outcome(control("a", BARE), control("b", begun, false)), /no finished cluster/);
  });

  it("repeats an unfinished join, unless the Node registered", () => {
    const cut = { ...workerOf("A"), unfinished: unfinished("join") };
    const hosts = [worker("v", cut), worker("w", cut, { registered: true })];
    assert.deepEqual(outcome(control("a", controlPlaneOf("A"), false), ...hosts), { v: "join", w: "none" });
  });
});
