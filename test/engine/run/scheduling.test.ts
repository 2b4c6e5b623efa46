import assert from "node:assert/strict";
import { setImmediate as tick } from "node:timers/promises";
import { describe, it } from "mocha";
import { UnreachableError } from "../../../engine/errors.ts";
import { defineModule } from "../../../engine/modules/module.ts";
import { batchesOf } from "../../../engine/run/strategy.ts";
import { localHosts, playOf, runPlaybook, runTasks } from "../../support/playbook.ts";
import { fc } from "../../support/properties.ts";

const files = { hosts: localHosts("h1 waits_for='h4 two'", "h2", "h3", "h4") };

/** A module that logs when hosts enter and leave it. With `after`, it waits for that line of the log. */
function recorder() {
  const log = [];
  let [inside, most] = [0, 0];
  const module = defineModule({
    name: "step",
    summary: "",
    args: { id: { type: "string", default: "step" }, after: { type: "string" }, lost: { type: "boolean" } },
    async plan({ id, after, lost }, { hostName }) {
      if (lost) throw new UnreachableError("The link is down");
      most = Math.max(most, ++inside);
      do await tick();
      while (after && !log.includes(after));
      inside -= 1;
      log.push(`${hostName} ${id}`);
      return {};
    },
  });
  return { log, most: () => most, options: { files, modules: [module] } };
}

describe("scheduling", () => {
  it("runs hosts together, within forks and throttle", async () => {
    for (const [task, forks, expected] of [
      ["", 50, 4],
      ["", 3, 3],
      ["throttle: 2", 50, 2],
    ]) {
      const { most, options } = recorder();
      await runTasks(`- step:\n  ${task}`, { ...options, forks });
      assert.equal(most(), expected);
    }
  });

  const slowFirst = "- step: {id: one, after: '{{default waits_for omit}}'}\n- step: {id: two}";

  it("lets a host run ahead under the free strategy", async () => {
    const { log, options } = recorder();
    await runTasks(slowFirst, { ...options, keywords: "strategy: free" });
    assert.deepEqual(log.slice(-2), ["h1 one", "h1 two"]);
  });

  it("starts the next host of a window as soon as one finishes", async () => {
    const { log, most, options } = recorder();
    await runTasks(slowFirst, { ...options, keywords: "window: 2" });
    assert.deepEqual(log, ["h2 one", "h2 two", "h3 one", "h3 two", "h4 one", "h4 two", "h1 one", "h1 two"]);
    assert.equal(most(), 2);
  });

  it("lets a window's hosts finish after a failure, and starts no more", async () => {
    const { log, options } = recorder();
    const rollout = playOf("- fail:\n  when: inventory_hostname == 'h1'\n- step:", "window: 50%");
    const { outcome } = await runPlaybook(rollout + playOf("- step: {id: later}"), options);
    assert.deepEqual([outcome, log], ["failed", ["h2 step"]]);
  });

  it("does a run_once task once when hosts do not wait for each other", async () => {
    const { log, options } = recorder();
    const tasks = "- step:\n  run_once: true\n  register: once\n- debug: {msg: '{{ once.failed }}'}";
    const { said } = await runTasks(tasks, { ...options, keywords: "window: 1" });
    assert.deepEqual([log, said.length], [["h1 step"], 4]);
  });

  it("drops an unreachable host without rescue or always, unless that is ignored", async () => {
    const { log, options } = recorder();
    const { outcome, recap } = await runTasks(
      `- step: {lost: true}
  ignore_unreachable: true
- block:
  - step: {lost: true}
    when: inventory_hostname != 'h4'
  rescue: [step: {id: rescue}]
  always: [step: {id: always}]`,
      options,
    );
    assert.deepEqual([outcome, log], ["unreachable", ["h4 always"]]);
    assert.deepEqual(recap.h1, {
      ok: 1,
      changed: 0,
      unreachable: 1,
      failed: 0,
      skipped: 0,
      rescued: 0,
      ignored: 1,
    });
  });

  it("runs always everywhere when too many hosts have failed", async () => {
    const { log, options } = recorder();
    const tasks =
      "- block:\n  - {fail: , when: inventory_hostname == 'h2'}\n  - step:\n  always: [step: {id: always}]\n- step:";
    await runTasks(tasks, { ...options, keywords: "max_fail_percentage: 0" });
    assert.deepEqual(log, ["h1 always", "h2 always", "h3 always", "h4 always"]);
  });

  it("tells every host's rescue about a fatal failure", async () => {
    const tasks =
      "- block: [{fail: {msg: why}, run_once: true}]\n  rescue: [debug: {msg: '{{ ansible_failed_result.msg }}'}]";
    const { said, outcome } = await runTasks(tasks, { files });
    assert.deepEqual([said, outcome], [["h1: why", "h2: why", "h3: why", "h4: why"], "succeeded"]);
  });

  it("takes a host that has ended out of the play's hosts", async () => {
    const tasks =
      "- {meta: end_host, when: inventory_hostname < 'h3'}\n- {debug: {msg: '{{ ansible_play_hosts }}'}, run_once: true}";
    assert.deepEqual((await runTasks(tasks, { files })).said, ['h3: ["h3","h4"]']);
  });

  it("refuses an empty delegate rather than run on the host itself", async () => {
    const { failures } = await runTasks("- {ping: , delegate_to: '{{ e }}'}", { extraVars: { e: "" } });
    assert.equal(failures[0].result.msg, "delegate_to is empty");
  });

  it("stops a task at its timeout, and goes on using the host", async () => {
    const { failures, recap } = await runTasks(
      "- command: sleep 600\n  timeout: 0.2\n  ignore_errors: true\n- ping:",
    );
    assert.deepEqual(
      [failures.map(({ result }) => result.msg), recap.h1.ok],
      [["The task was stopped at its timeout of 0.2 s"], 2],
    );
  });

  it("puts every host in exactly one batch, in order", () => {
    const size = fc.oneof(
      fc.integer({ min: -1, max: 9 }),
      fc.nat(120).map((percent) => `${percent}%`),
    );
    fc.assert(
      fc.property(fc.array(fc.nat()), fc.array(size), (hosts, sizes) => {
        const batches = batchesOf(hosts, sizes);
        assert.deepEqual(batches.flat(), hosts);
        assert.ok(batches.every((batch) => batch.length > 0));
      }),
    );
  });
});
