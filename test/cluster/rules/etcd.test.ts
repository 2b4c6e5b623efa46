import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { membersIn } from "../../../cluster/host/etcd.ts";
import { removalRefusal, stopRefusal } from "../../../cluster/rules/etcd.ts";
import { disruptionRefusal, recoveryRefusal } from "../../../cluster/rules/health.ts";
import { fc } from "../../support/properties.ts";
import { clusterOf, etcdMember } from "../operations/support.ts";

const anyMembers = fc
  .array(fc.constantFrom("up", "up", "up", "down", "learner"), { minLength: 1, maxLength: 7 })
  .map((states) =>
    states.map((state, index) =>
      etcdMember(`m${index}`, index, { healthy: state === "up", learner: state === "learner" }),
    ),
  );

const voters = (members) => members.filter(({ learner }) => !learner);
/** Raft's own rule, stated another way: more voters are up than down. */
const canCommit = (members) =>
  voters(members).reduce((lead, { healthy }) => lead + (healthy ? 1 : -1), 0) > 0;

const forEachMember = (rule) =>
  fc.assert(
    fc.property(anyMembers, (members) => members.forEach((member) => rule(members, member))),
    { numRuns: 1000 },
  );

describe("etcd's rules", () => {
  it("allows a removal exactly when etcd can commit both before and after it", () => {
    forEachMember((members, leaving) => {
      const after = members.filter((member) => member !== leaving);
      assert.equal(removalRefusal(members, leaving) === undefined, canCommit(members) && canCommit(after));
    });
  });

  it("allows a stop exactly when etcd can commit meanwhile, or when it is too small and all the others are well", () => {
    forEachMember((members, stopping) => {
      const meanwhile = members.map((member) =>
        member === stopping ? { ...member, healthy: false } : member,
      );
      const others = voters(members).filter((member) => member !== stopping);
      const isUnavoidable = voters(members).length < 3 && others.every(({ healthy }) => healthy);
      assert.equal(stopRefusal(members, stopping) === undefined, canCommit(meanwhile) || isUnavoidable);
    });
  });

  it("reads 64-bit ids exactly, and takes silence for ill health", () => {
    const members = membersIn(
      [
        '[{"endpoint":"https://192.0.2.1:2379","health":true},{"endpoint":"https://192.0.2.2:2379","health":false,"error":"Active Alarm(s): NOSPACE "}]',
        '[{"Endpoint":"https://127.0.0.1:2379","Status":{"leader":18446744073709551615}}]',
        `{"header":{},"members":[${[
          '{"ID":18446744073709551615,"name":"a","peerURLs":["https://192.0.2.1:2380"],"clientURLs":["https://192.0.2.1:2379"]}',
          '{"ID":18446744073709551614,"name":"b","peerURLs":["https://192.0.2.2:2380"],"clientURLs":["https://192.0.2.2:2379"]}',
          '{"ID":3,"name":"c","peerURLs":["https://192.0.2.3:2380"],"clientURLs":["https://192.0.2.3:2379"]}',
          '{"ID":4,"peerURLs":["https://192.0.2.4:2380"],"isLearner":true}',
        ].join()}]}`,
      ].join("\n"),
    );
    assert.deepEqual(
      members.map(({ id, name, healthy, leader, error }) => [id, name, healthy, leader, error]),
      [
        ["ffffffffffffffff", "a", true, true, undefined],
        ["fffffffffffffffe", "b", false, false, "Active Alarm(s): NOSPACE"],
        ["3", "c", false, false, undefined],
        ["4", "192.0.2.4", false, false, undefined],
      ],
    );
  });
});

describe("the health gate", () => {
  const [cp1, worker] = [
    { name: "cp1", control_plane: true },
    { name: "w", control_plane: false },
  ];
  const healthOf = (nodes) => clusterOf(nodes).running;

  it("lets workers go on with a member down, and control planes only where a quorum stays", () => {
    const three = healthOf({ cp1: {}, cp2: {}, cp3: { dead: true } });
    const five = healthOf({ cp1: {}, cp2: {}, cp3: { dead: true }, cp4: {}, cp5: {} });
    assert.equal(disruptionRefusal(three, worker), undefined);
    assert.match(disruptionRefusal(three, cp1), /no quorum while cp1 is down: cp3 is unhealthy/);
    assert.equal(disruptionRefusal(five, cp1), undefined);
    assert.match(disruptionRefusal(five, cp1, true), /cp3 is unhealthy/);
  });

  it("keeps the last API server that is ready", () => {
    const health = healthOf({ cp1: {}, cp2: {}, cp3: {} });
    for (const pod of health.pods) pod.ready = pod.node === "cp1" || pod.component !== "kube-apiserver";
    assert.match(disruptionRefusal(health, cp1), /no other API server is ready, on cp2 or cp3/);
  });

  it("does not take a status from before a reboot or an upgrade for a recovery", () => {
    const health = healthOf({ cp1: {}, w: {} });
    assert.equal(recoveryRefusal(health, cp1, { ready: true, kubeletVersion: "1.34.3" }), undefined);
    assert.match(recoveryRefusal(health, worker, { ready: true, bootId: "new" }), /since the reboot/);
    assert.match(
      recoveryRefusal(health, worker, { ready: true, kubeletVersion: "1.34.4" }),
      /still reports v1.34.3/,
    );
  });
});
