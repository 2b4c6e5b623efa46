import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { blockingBudgets, consentProblems } from "../../../cluster/rules/drain.ts";

const pod = (name, { owner = "ReplicaSet", emptyDir = false, phase = "Running", ...metadata } = {}) => ({
  metadata: {
    name,
    namespace: "ns",
    ownerReferences: owner ? [{ kind: owner, controller: true }] : [],
    ...metadata,
  },
  spec: { volumes: emptyDir ? [{ emptyDir: {} }] : [] },
  status: { phase },
});
const budget = (name, selector, disruptionsAllowed = 0, namespace = "ns") => ({
  metadata: { name, namespace },
  spec: { selector },
  status: { disruptionsAllowed },
});

describe("drains", () => {
  it("need consent for emptyDir data and for pods without a controller, each by itself", () => {
    const pods = [
      pod("plain"),
      pod("scratch", { emptyDir: true }),
      pod("lone", { owner: null }),
      pod("done", { owner: null, emptyDir: true, phase: "Succeeded" }),
      pod("daemon", { owner: "DaemonSet", emptyDir: true }),
      pod("static", { owner: "Node", emptyDir: true, annotations: { "kubernetes.io/config.mirror": "" } }),
    ];
    const named = (consent) =>
      [...consentProblems("w", pods, consent)].map(({ message }) => message.match(/ns\/\w+/g));
    assert.deepEqual(named({}), [["ns/scratch"], ["ns/lone"]]);
    assert.deepEqual(named({ drain_delete_emptydir_data: true }), [["ns/lone"]]);
    assert.deepEqual(named({ drain_delete_unmanaged_pods: true }), [["ns/scratch"]]);
  });

  it("are blocked by an exhausted budget that selects one of the pods, or by two that overlap", () => {
    const pods = [pod("a", { labels: { app: "web" } })];
    const blocks = (...budgets) => blockingBudgets(pods, budgets).length > 0;
    const where = (key, operator, values) => budget("b", { matchExpressions: [{ key, operator, values }] });
    const blocking = [
      budget("b", {}),
      budget("b", { matchLabels: { app: "web" } }),
      where("app", "In", ["web"]),
      where("tier", "NotIn", ["x"]),
      where("app", "Exists"),
      where("tier", "DoesNotExist"),
    ];
    const harmless = [
      budget("b", undefined),
      budget("b", {}, 1),
      budget("b", {}, 0, "other"),
      budget("b", { matchLabels: { app: "db" } }),
      where("app", "NotIn", ["web"]),
      where("tier", "Exists"),
    ];
    assert.deepEqual(
      [blocking.every((one) => blocks(one)), harmless.some((one) => blocks(one))],
      [true, false],
    );
    assert.deepEqual(blockingBudgets(pods, [budget("one", {}, 1), budget("two", {}, 1)]), [
      "ns/one",
      "ns/two",
    ]);
  });
});
