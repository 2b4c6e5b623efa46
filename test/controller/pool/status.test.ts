import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { policyOf } from "../../../controller/pool/policy.ts";
import { statusOf } from "../../../controller/pool/status.ts";
import { poolSpec } from "./world.ts";

const MINUTE = 60_000;

describe("a pool's status", () => {
  it("calls a rollout stalled once neither its start nor any step lies within the deadline", () => {
    const spec = poolSpec({ replicas: 1, rollout: { progressDeadline: "30m" } });
    const conditions = [
      { type: "UpToDate", status: "False", lastTransitionTime: new Date(10 * MINUTE).toISOString() },
    ];
    const pool = { metadata: { name: "workers" }, spec, status: { conditions } };
    const seats = [{ name: "workers-1", hasJoined: true, isHealthy: true, isOutdated: true }];
    const decision = { rollout: { reason: "Replacing", message: "Waiting for workers-2" } };
    const progressing = (now, lastStepAt) =>
      statusOf(pool, { ...policyOf(spec), seats, freeHosts: [], now }, decision, {
        lastStepAt,
      }).conditions.find(({ type }) => type === "Progressing");

    assert.equal(progressing(39 * MINUTE, 0).status, true);
    assert.equal(progressing(60 * MINUTE, 31 * MINUTE).status, true);
    assert.deepEqual(progressing(41 * MINUTE, 0), {
      type: "Progressing",
      status: false,
      reason: "Stalled",
      message: "Nothing has changed for 30m. Waiting for workers-2",
    });
  });
});
