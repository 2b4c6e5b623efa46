import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { after, before, describe, it } from "mocha";
import { UnreachableError } from "../../../../engine/errors.ts";
import { MOST_SHELLS } from "../../../../engine/transport/shell/pool.ts";
import { startSshd } from "../../../support/sshd.ts";
import { messagesOf, resultsOf, runOver } from "../playbooks.ts";
import { eventually, isolate, isRunning, output, run, sharedFolder, target } from "../support.ts";

const TWENTY = Array.from({ length: 20 }, (_, index) => `node${index + 1}`);

describe("a host's pool of shells", () => {
  const connect = isolate();
  let sshd;
  before(async () => {
    sshd = await startSshd({
      config: "Match User one\nMaxSessions 1\nMatch User two\nMaxSessions 2\nMatch all",
      users: { one: {}, two: {} },
    });
  });
  after(() => sshd.stop());
  const as = (user) => ({ ...sshd.variables, ansible_user: user });

  /** Starts scripts that each wait for `release`. */
  function hold(host, count) {
    const [folder, gate] = [sharedFolder(), `${sharedFolder()}/go`];
    const script = (index) =>
      `echo $$ >${folder}/${index}; until [ -e ${gate} ]; do sleep 0.05; done; echo $$`;
    return {
      done: Promise.allSettled(Array.from({ length: count }, (_, index) => output(host, script(index)))),
      started: () =>
        readdirSync(folder)
          .map(Number)
          .sort((a, b) => a - b),
      shells: () => readdirSync(folder).map((name) => readFileSync(`${folder}/${name}`, "utf8").trim()),
      release: () => writeFileSync(gate, ""),
    };
  }

  it("asks for no second session while scripts come one at a time", async () => {
    const host = connect().host(target(as("one")));
    const logStart = sshd.log().length;
    const shells = new Set();
    for (let count = 0; count < 4; count++) shells.add(await output(host, "sleep 0.06; echo $$"));
    assert.equal(shells.size, 1);
    assert.doesNotMatch(sshd.log().slice(logStart), /no more sessions/);
  });

  it("grows to its limit for scripts that wait, which start in order", async () => {
    const { done, started, release } = hold(connect().host(target(as("root"))), 20);
    await eventually(() => started().length >= MOST_SHELLS);
    await sleep(150);
    const early = started();
    release();
    assert.deepEqual(early, [...Array(MOST_SHELLS).keys()]);
    assert.equal(new Set((await done).map(({ value }) => Number(value))).size, MOST_SHELLS);
  });

  it("stops every running script on reset, and runs none of the queued", async () => {
    const connections = connect();
    const { done, started, shells } = hold(connections.host(target(as("two"))), 5);
    await eventually(() => started().length === 2);
    await connections.reset(target(as("two")));
    assert.ok((await done).every(({ reason }) => reason instanceof UnreachableError));
    assert.deepEqual(started(), [0, 1]);
    await eventually(() => !shells().some(isRunning));
  });

  it("does not cut other work off for an impatient script that it kept waiting", async () => {
    const host = connect().host(target(as("one")));
    const { done, started, release } = hold(host, 1);
    await eventually(() => started().length === 1);
    await assert.rejects(run(host, ":", { patienceSeconds: 0.1 }), /node1 did not answer in 0.1 s/);
    release();
    assert.equal((await done)[0].status, "fulfilled");
  });

  it("loses none of the edits that 20 hosts make to one file", async () => {
    const path = `${sharedFolder()}/list`;
    const task = `- lineinfile: {path: ${path}, line: "{{inventory_hostname}}", create: true, validate: "sh -c 'sleep 0.03' %s"}
  delegate_to: node1`;
    assert.deepEqual(messagesOf(await runOver(as("root"), task, { hosts: TWENTY })), []);
    assert.deepEqual(readFileSync(path, "utf8").trim().split("\n").sort(), TWENTY.toSorted());
  });

  it("queues the work when 20 hosts delegate to one host with MaxSessions 2", async () => {
    const task = "- shell: sleep 0.1; echo {{inventory_hostname}}\n  delegate_to: node1";
    const logStart = sshd.log().length;
    const finished = await runOver(as("two"), task, { hosts: TWENTY });
    assert.deepEqual(
      resultsOf(finished)
        .map(({ stdout }) => stdout)
        .sort(),
      TWENTY.toSorted(),
    );
    assert.match(sshd.log().slice(logStart), /no more sessions/);
  });

  it("opens no connection for a spare shell", async () => {
    const host = connect().host(target(as("two")));
    const seen = await Promise.all(TWENTY.map(() => output(host, "sleep 0.03; echo $SSH_CONNECTION")));
    assert.equal(new Set(seen).size, 1);
  });
});
