import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, describe, it } from "mocha";
import { startSshd } from "../../../support/sshd.ts";
import { resultsOf, runOver } from "../../transport/playbooks.ts";
import { startRelay } from "../../transport/relay.ts";

describe("wait_for_connection", () => {
  let sshd, relay;
  before(async () => {
    sshd = await startSshd({
      users: { ann: { password: "right" }, slow: { shell: "/bin/bash", files: { ".bashrc": "sleep 0.3" } } },
      sudoers: "ann ALL=(ALL) ALL",
    });
  });
  after(() => sshd.stop());
  beforeEach(async () => (relay = await startRelay(sshd)));
  afterEach(() => relay.stop());

  const WAIT = "- wait_for_connection: {timeout: 20, connect_timeout: 0.2, sleep: 0.05}";
  const on = (wanted, act) => ({ onEvent: ({ type }) => type === wanted && act() });
  const succeeds = (run) =>
    assert.deepEqual(
      resultsOf(run)
        .map(({ changed, failed, elapsed }) => [changed, failed, typeof elapsed])
        .at(-1),
      [false, false, "number"],
    );

  for (const how of ["reset", "ignore"]) {
    it(`waits while connections are ${how === "reset" ? "reset" : "ignored"}`, async () => {
      relay.accept(how);
      succeeds(
        await runOver(
          relay.variables,
          WAIT,
          on("task_progress", () => relay.accept("relay")),
        ),
      );
    });
  }

  it("replaces a connection that has gone silent", async () => {
    let isFirst = true;
    const silenceOnce = () => (isFirst && relay.silence(), (isFirst = false));
    const run = await runOver(relay.variables, `- ping:\n${WAIT}`, on("task_finished", silenceOnce));
    succeeds(run);
    assert.ok(!run.events.some(({ type }) => type === "warning"));
  });

  it("gets through a login that takes longer than connect_timeout", async () => {
    succeeds(await runOver({ ...relay.variables, ansible_user: "slow" }, WAIT));
  });

  it("fails in the end with the last reason, and not as unreachable", async () => {
    relay.stop();
    const { failures } = await runOver(relay.variables, "- wait_for_connection: {timeout: 0.5, sleep: 0.1}");
    assert.equal(failures[0].status, "failed");
    assert.match(failures[0].result.msg, /Timed out after 0.5 s waiting for a connection. .*refused/);
  });

  it("does not repeat a wrong sudo password", async () => {
    const variables = { ...relay.variables, ansible_user: "ann", ansible_become_password: "wrong" };
    const [{ msg }] = resultsOf(
      await runOver(variables, "- wait_for_connection: {connect_timeout: 20}\n  become: true"),
    );
    assert.match(msg, /^sudo to root failed on node1: the password was not accepted/);
  });

  it("does not wait out a mistake in the inventory", async () => {
    const [{ msg }] = resultsOf(await runOver({ ...relay.variables, ansible_port: "x" }, WAIT));
    assert.match(msg, /^ansible_port of node1 must be/);
  });

  it("is skipped in check mode", async () => {
    relay.stop();
    assert.equal(resultsOf(await runOver(relay.variables, WAIT, { check: true }))[0].skipped, true);
  });
});
