import assert from "node:assert/strict";
import { after, before, describe, it } from "mocha";
import { Lab } from "../lab/lab.ts";
import { Comparison } from "./comparison.ts";
import { median } from "./report.ts";
import { changesInRecap, RUNNERS } from "./runners.ts";
import { REFERENCE } from "./workload.ts";

describe("the benchmark", function () {
  let lab, comparison, keelson, floor;

  before(async function () {
    this.timeout(600_000);
    lab = await Lab.create("bench-test", { hosts: 2 });
    comparison = new Comparison(lab, REFERENCE);
    keelson = RUNNERS.keelson(lab, REFERENCE);
    floor = RUNNERS.floor(lab, REFERENCE);
  });
  after(() => lab?.destroy());

  it("accepts converged runs of Keelson and the floor", async () => {
    await comparison.firstRun(keelson);
    assert.ok((await comparison.convergedRun(keelson)) > 0);
    assert.ok((await comparison.convergedRun(floor)) > 0);
  });

  it("refuses a converged run that changed something", async () => {
    await comparison.firstRun(keelson);
    await lab.hosts[1].run("rm /opt/workload/bin/health");
    await assert.rejects(comparison.convergedRun(keelson), /did not report the expected changes/);
  });

  it("refuses a run that failed on one host", async () => {
    await comparison.firstRun(keelson);
    await lab.hosts[1].run("rm /opt/workload/lib/kernel");
    await assert.rejects(comparison.convergedRun(floor), /did not report the expected changes/);
  });

  it("refuses a run that left another state", async () => {
    await comparison.firstRun(keelson);
    await lab.hosts[1].run("chmod 644 /opt/workload/etc/agent.conf");
    await assert.rejects(comparison.convergedRun(floor), /left another state.*\+\.\/etc\/agent.conf f 644/s);
  });

  it("counts only hosts that succeeded", () => {
    const stdout = [
      "node1    : ok=15   changed=3    unreachable=0    failed=0    skipped=1",
      "node2    : ok=4    changed=0    unreachable=0    failed=1    skipped=0",
      "node3    : ok=0    changed=0    unreachable=1    failed=0    skipped=0",
    ].join("\n");
    assert.deepEqual(changesInRecap({ stdout }), [3]);
  });

  it("takes the median of odd and even counts", () => {
    assert.deepEqual([median([10, 2, 3]), median([10, 2, 3, 5])], [3, 4]);
  });
});
