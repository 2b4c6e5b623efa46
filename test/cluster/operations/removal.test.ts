import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { fc } from "../../support/properties.ts";
import { BARE, controlPlaneOf, workerOf } from "../fixtures.ts";
import { clusterOf, kubeNode, planFor } from "./support.ts";

const THREE = { cp1: {}, cp2: {}, cp3: {}, w: {} };
const plan = (operation, nodes, limit, { changes, ...options } = {}) =>
  planFor(operation, { ...clusterOf(nodes, changes), limit, ...options });

/** Clusters in which most control planes are up, with any of their hosts in the limit. */
const anyCase = fc
  .array(fc.record({ dead: fc.constantFrom(false, false, true), targeted: fc.boolean() }), {
    minLength: 1,
    maxLength: 5,
  })
  .filter((hosts) => hosts.filter(({ dead }) => dead).length * 2 < hosts.length)
  .map((hosts) => hosts.map((host, index) => [`cp${index}`, host]))
  .map((entries) => ({
    nodes: { ...Object.fromEntries(entries), w: {} },
    limit: ["w", ...entries.filter(([, { targeted }]) => targeted).map(([name]) => name)],
  }));

async function wheneverAccepted(operation, rule) {
  let accepted = 0;
  const property = fc.asyncProperty(anyCase, async ({ nodes, limit }) => {
    const { refusal, hosts } = await plan(operation, nodes, limit, { vars: { allow_unreachable: true } });
    if (refusal) return;
    accepted += 1;
    assert.ok(Object.keys(hosts).every((name) => limit.includes(name)));
    rule(
      Object.keys(nodes).filter((name) => name !== "w"),
      nodes,
      limit,
      hosts,
    );
  });
  await fc.assert(property, { numRuns: 300 });
  assert.ok(accepted > 20, `only ${accepted} cases`);
}

describe("delete_node's plan", () => {
  it("keeps a quorum after each removal, and works only through survivors", () =>
    wheneverAccepted("delete_node", (controlPlanes, nodes, limit, hosts) => {
      let left = controlPlanes;
      for (const name of controlPlanes.filter((name) => limit.includes(name))) {
        left = left.filter((other) => other !== name);
        assert.ok(left.filter((other) => !nodes[other].dead).length * 2 > left.length);
      }
      for (const { node } of Object.values(hosts))
        assert.ok(node.via.every((name) => left.includes(name) && !nodes[name].dead));
    }));

  it("refuses the control plane whose address is the endpoint", async () => {
    const { refusal } = await plan("delete_node", THREE, ["cp1"], {
      changes: { endpoint: "192.0.2.1:6443" },
    });
    assert.match(refusal, /cp1: every node reaches the API at its address/);
  });

  it("deletes no other machine's Node for having the host's name", async () => {
    const cluster = clusterOf({ cp1: {}, w: { bare: true, unlisted: true } });
    cluster.running.nodes.push(kubeNode("w", 9));
    assert.match(
      (await planFor("delete_node", { ...cluster, limit: ["w"] })).refusal,
      /already has a Node w, at 192.0.2.9/,
    );
  });

  it("touches no host of another cluster", async () => {
    assert.match(
      (await plan("delete_node", { cp1: {}, w: { state: { kubeadm: workerOf("B") } } }, ["w"])).refusal,
      /another cluster/,
    );
  });

  it("drains an unreachable host that looks Ready only if its kubelet answers", async () => {
    for (const answers of [true, false]) {
      const options = { vars: { allow_unreachable: true }, probe: { kubeletAnswers: async () => answers } };
      const { hosts } = await plan(
        "delete_node",
        { cp1: {}, w: { dead: true, metadata: { ready: "True" } } },
        ["w"],
        options,
      );
      assert.equal(hosts.w.drains, answers);
    }
  });

  it("finishes a removal that was cut short after the reset", async () => {
    assert.deepEqual((await plan("delete_node", { cp1: {}, w: { bare: true } }, ["w"])).steps, [
      "w: erase Kubernetes's data and software, delete the Node",
    ]);
  });
});

describe("reset's plan", () => {
  it("resets a member only if every control plane goes too", () =>
    wheneverAccepted("reset", (controlPlanes, _nodes, limit) =>
      assert.ok(controlPlanes.every((name) => limit.includes(name))),
    ));

  it("takes a control plane that does not answer for one that is up", async () => {
    const { refusal } = await plan("reset", { cp1: { dead: true }, w: {} }, ["w"], { running: undefined });
    assert.match(refusal, /may be a member of a cluster whose control plane does not answer/);
  });

  it("sees a control plane that the inventory lacks", async () => {
    const cluster = clusterOf(THREE);
    const { refusal } = await planFor("reset", { ...cluster, hosts: cluster.hosts.slice(1) });
    assert.match(refusal, /cp2, cp3, w: is a member of a cluster that stays up/);
  });

  it("asks a worker's own cluster, where the inventory has no control plane to compare with", async () => {
    const reset = (isLive) =>
      plan("reset", { cp1: { bare: true }, w: {} }, undefined, {
        running: undefined,
        probe: { clusterAnswers: async () => isLive },
      });
    assert.match((await reset(true)).refusal, /w: is a member of a cluster that stays up/);
    assert.deepEqual(Object.keys((await reset(false)).hosts), ["w"]);
  });

  it("refuses a control plane that is listed as a worker, and leaves an etcd that is not kubeadm's", async () => {
    const reset = (kubeadm) =>
      plan("reset", { cp1: { bare: true }, w: { bare: true, state: { kubeadm } } }, undefined, {
        running: undefined,
      });
    assert.match(
      (await reset(controlPlaneOf("B"))).refusal,
      /w: is a control plane, but is not in control_plane/,
    );
    assert.deepEqual((await reset({ ...BARE, hasEtcdData: true })).hosts, {});
  });

  it("cleans a host whose Node was deleted while it was away", async () => {
    assert.equal((await plan("reset", { cp1: {}, w: { unlisted: true } }, ["w"])).question, "Reset w?");
  });
});
