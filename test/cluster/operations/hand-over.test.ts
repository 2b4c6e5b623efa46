import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { handOverProblem } from "../../../cluster/rules/hand-over.ts";
import { clusterOf, kubeNode, planFor } from "./support.ts";

const podOf = (uid, { tolerations, ...metadata } = {}) => ({
  metadata: {
    name: uid,
    namespace: "ns",
    uid,
    ownerReferences: [{ kind: "ReplicaSet", controller: true }],
    ...metadata,
  },
  spec: { volumes: [{ emptyDir: {} }], tolerations },
});

describe("where a run's pod can go", () => {
  const taint = { key: "k", value: "v", effect: "NoSchedule" };
  const fits = (spec, tolerations, ready = "True") =>
    !handOverProblem(podOf("own", { tolerations }), "a", [
      kubeNode("a", 1),
      { ...kubeNode("b", 2, { ready }), spec },
    ]);

  it("is another Node that is Ready and not cordoned", () => {
    assert.deepEqual(
      [fits({}), fits({}, [], "Unknown"), fits({ unschedulable: true })],
      [true, false, false],
    );
  });

  it("has only taints that the pod tolerates, or that merely prefer", () => {
    const tolerated = (toleration) => fits({ taints: [taint] }, [toleration]);
    for (const one of [
      taint,
      { key: "k", value: "v" },
      { key: "k", operator: "Exists" },
      { operator: "Exists" },
    ])
      assert.ok(tolerated(one));
    for (const one of [{ key: "k" }, { ...taint, effect: "NoExecute" }, { key: "other", operator: "Exists" }])
      assert.ok(!tolerated(one));
    assert.ok(fits({ taints: [{ ...taint, effect: "PreferNoSchedule" }] }));
    assert.ok(!fits({ taints: [{ ...taint, effect: "NoExecute" }] }));
  });
});

describe("plans around a hand-over", () => {
  const VARS = { kube_version: "1.34.3", download_cache: "/cache", maintain_reboot: true };
  const CONTROL_PLANE = { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" };

  /** The run's pod is on `on`. An earlier run has handed over at `from`, and its pod is still ending there. */
  function plan(operation, workers, { on, from, limit, podUid = "own" }) {
    const run = `${operation} -l ${limit?.join() ?? "all"}`;
    const stopped = {
      state: { begun: [operation] },
      metadata: { annotations: { "keelson.dev/cordoned-v1": operation, "keelson.dev/handed-over-v1": run } },
    };
    const nodes = workers.map((name) => [name, { kubelet: "1.33.4", ...(name === from && stopped) }]);
    const cluster = clusterOf({ cp1: {}, ...Object.fromEntries(nodes) });
    for (const node of cluster.running.nodes) {
      if (node.metadata.name === "cp1") node.spec = { taints: [CONTROL_PLANE] };
      if (node.metadata.name === from)
        node.spec = {
          unschedulable: true,
          taints: [{ key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" }],
        };
    }
    const pods = {
      [on]: [podOf("own")],
      [from]: [podOf("old", { deletionTimestamp: "2026-01-01T00:00:00Z" })],
    };
    const probe = { podUid, podsOn: async (_via, name) => pods[name] ?? [] };
    return planFor(operation, { ...cluster, vars: VARS, limit, probe });
  }

  for (const operation of ["upgrade", "maintain", "delete_node"]) {
    it(`${operation} refuses a pod with nowhere to go, asks no consent for it, and goes on afterwards`, async () => {
      const limit = ["w1"];
      assert.match(
        (await plan(operation, ["w1"], { on: "w1", limit })).refusal,
        /^w1: this run executes on w1, in the pod ns\/own, and no other Node could take that pod. It needs/,
      );
      assert.equal((await plan(operation, ["w1", "w2"], { on: "w1", limit })).refusal, "");
      assert.match(
        (await plan(operation, ["w1", "w2"], { on: "w1", limit, podUid: "x" })).refusal,
        /emptyDir/,
      );
      const { hosts, steps } = await plan(operation, ["w1", "w2"], { on: "w2", from: "w1", limit });
      assert.deepEqual(Object.keys(hosts), ["w1"]);
      assert.match(steps.at(-1), /^w1: drain/);
    });
  }

  it("counts on a Node that the run will uncordon, and on none that it will delete", async () => {
    const options = { on: "w2", limit: ["w1", "w2"] };
    assert.equal((await plan("upgrade", ["w1", "w2"], { ...options, from: "w1" })).refusal, "");
    assert.match((await plan("delete_node", ["w1", "w2"], options)).refusal, /no other Node could take/);
  });

  it("resumes maintain where it handed over, so that it ends", async () => {
    const { hosts } = await plan("maintain", ["w1", "w2", "w3"], { on: "w1", from: "w2" });
    assert.deepEqual(Object.keys(hosts), ["w2", "w3"]);
  });
});
