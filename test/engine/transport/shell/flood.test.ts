import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { after, afterEach, before, beforeEach, describe, it } from "mocha";
import { execFileSync } from "node:child_process";
import { UnreachableError } from "../../../../engine/errors.ts";
import { ensurePackages } from "../../../support/packages.ts";
import { startSshd } from "../../../support/sshd.ts";
import { startRelay } from "../relay.ts";
import { begin, eventually, isolate, isRunning, output, sharedFolder, target } from "../support.ts";

const MIB = 2 ** 20;
const written = (pid) => Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, "utf8"))[1]);

describe("output after the link is lost", () => {
  const connect = isolate();
  let sshd, relay, folder, started;
  before(async () => {
    ensurePackages({ busybox: "busybox" });
    const busybox = sharedFolder();
    execFileSync("busybox", ["--install", "-s", busybox]);
    sshd = await startSshd({
      config: `Match User busy\nSetEnv PATH=${busybox}\nMatch all`,
      users: { busy: {} },
    });
  });
  after(() => sshd.stop());
  beforeEach(async () => {
    [relay, folder, started] = [await startRelay(sshd), sharedFolder(), []];
  });
  afterEach(() => {
    relay.stop();
    for (const pid of started.filter(isRunning)) process.kill(Number(pid), "SIGKILL");
  });
  const hostFor = (user = "root", become) =>
    connect().host(target({ ...relay.variables, ansible_user: user }), become);
  const onceCut = (source) => `until [ -e ${folder}/cut ]; do sleep 0.02; done; ${source}`;

  async function cutDuring(host, source) {
    const { line, done } = await begin(host, `read pid _ </proc/self/stat; echo $pid; ${onceCut(source)}`);
    started.push(line);
    relay.reset();
    await assert.rejects(done, UnreachableError);
    writeFileSync(`${folder}/cut`, "");
    return line;
  }

  for (const [name, { user, become, flood }] of Object.entries({
    stdout: { flood: "while :; do cat /dev/zero; done" },
    "stderr, through sudo": { become: { user: "nobody" }, flood: "cat /dev/zero >&2" },
    "stdout, on BusyBox": { user: "busy", flood: "cat /dev/zero" },
  })) {
    it(`stops a command that floods ${name}, but not an earlier task's daemon`, async () => {
      const host = hostFor(user, become);
      const daemon = await output(host, "sleep 60 & echo $!", { foreign: true });
      started.push(daemon);
      const flooder = await cutDuring(host, flood);
      await eventually(() => !isRunning(flooder));
      assert.ok(isRunning(daemon));
    });
  }

  it("lets a command that only talks a lot run to its end", async () => {
    await cutDuring(hostFor(), `head -c ${20 * MIB} /dev/zero && touch ${folder}/finished`);
    await eventually(() => existsSync(`${folder}/finished`));
  });

  it("holds a daemon that floods back, and lets it live", async () => {
    const daemon = await output(hostFor(), `(${onceCut("exec cat /dev/zero")}) & echo $!`, { foreign: true });
    started.push(daemon);
    writeFileSync(`${folder}/cut`, "");
    await eventually(() => written(daemon) > 258 * MIB);
    await sleep(200);
    assert.ok(isRunning(daemon) && written(daemon) < 300 * MIB);
  });
});
