import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { after, afterEach, before, beforeEach, describe, it } from "mocha";
import { awkward } from "../../../support/awkward.ts";
import { fc } from "../../../support/properties.ts";
import { startSshd } from "../../../support/sshd.ts";
import { resultsOf, runOver } from "../../transport/playbooks.ts";
import { startRelay } from "../../transport/relay.ts";
import { eventually, sharedFolder } from "../../transport/support.ts";

// This sshd shares our kernel, so `search_paths` leads to stand-ins. reboot-lab.test.ts reboots real hosts.
describe("reboot", () => {
  let sshd, relay, state, programs;
  before(async () => {
    state = sharedFolder();
    writeFileSync(`${state}/boot`, "");
    sshd = await startSshd({ setup: `mount --bind ${state}/boot /proc/sys/kernel/random/boot_id` });
  });
  after(() => sshd.stop());
  beforeEach(async () => {
    relay = await startRelay(sshd);
    programs = sharedFolder();
    writeFileSync(`${state}/boot`, "first\n");
    rmSync(`${state}/asked`, { force: true });
  });
  afterEach(() => relay.stop());

  function install(name, source = `echo second >${state}/boot`) {
    writeFileSync(
      `${programs}/${name}`,
      `#!/bin/sh\nprintf '%s|' ${name} "$@" >>${state}/asked\n${source}\n`,
    );
    chmodSync(`${programs}/${name}`, 0o755);
  }
  const asked = () => (existsSync(`${state}/asked`) ? readFileSync(`${state}/asked`, "utf8") : undefined);
  async function reboot(args = {}, { variables = relay.variables, ...options } = {}) {
    const task = `- reboot: ${JSON.stringify({ search_paths: [programs], ...args })}`;
    const [result] = resultsOf(await runOver(variables, task, options));
    return result;
  }
  const verdict = ({ changed, failed, rebooted }) => ({ changed, failed, rebooted });
  const DONE = { changed: true, failed: false, rebooted: true };
  const REFUSED = { changed: false, failed: true, rebooted: false };

  it("gives shutdown the minutes of the delay, and the message as text", async () => {
    install("shutdown");
    install("reboot");
    const result = await reboot({ pre_reboot_delay: 120, msg: `-h "$(id)" it's` });
    assert.deepEqual(verdict(result), DONE);
    assert.equal(typeof result.elapsed, "number");
    assert.equal(asked(), `shutdown|-r|+2| -h "$(id)" it's|`);
  });

  it("passes any awkward message on unharmed", async () => {
    install("shutdown", `date +%N >${state}/boot`);
    const property = fc.asyncProperty(awkward, async (text) => {
      rmSync(`${state}/asked`, { force: true });
      await runOver(
        relay.variables,
        `- reboot: { search_paths: [${programs}], msg: !unsafe ${JSON.stringify(`x${text}`)} }`,
      );
      assert.equal(asked(), `shutdown|-r|+0|x${text}|`);
    });
    await fc.assert(property, { numRuns: 3, examples: [["- '\"$x é\n"]] });
  });

  it("falls back to reboot, as on BusyBox", async () => {
    install("reboot");
    assert.deepEqual(verdict(await reboot()), DONE);
    assert.equal(asked(), "reboot|");
  });

  it("takes a command and a proof of the user's, and a command that the shutdown kills", async () => {
    install("kick", `touch ${programs}/new; kill $$`);
    const args = { reboot_command: "kick 'a b' c", boot_time_command: `ls ${programs} # grows` };
    assert.deepEqual(verdict(await reboot(args)), DONE);
    assert.equal(asked(), "kick|a b|c|");
  });

  it("only predicts in check mode", async () => {
    install("shutdown");
    assert.deepEqual(await reboot({}, { check: true }), { ...DONE, elapsed: 0 });
    assert.equal(asked(), undefined);
  });

  it("fails if the host stays in the same boot", async () => {
    install("shutdown", "");
    const result = await reboot({ reboot_timeout: 0.5 });
    assert.deepEqual(verdict(result), { changed: true, failed: true, rebooted: false });
    assert.match(
      result.msg,
      /Timed out after 0.5 s waiting for the host to reboot. It is still in the same boot/,
    );
  });

  it("fails if test_command never succeeds", async () => {
    install("shutdown");
    const result = await reboot({ reboot_timeout: 0.5, test_command: "echo not yet >&2; exit 3" });
    assert.deepEqual(verdict(result), { ...DONE, failed: true });
    assert.match(result.msg, /waiting for test_command. It ended with status 3. not yet/);
  });

  it("asks once, and finds the new boot, when the old link just goes silent", async () => {
    install("shutdown", "");
    const onEvent = ({ type }) => {
      if (type !== "task_progress") return;
      relay.silence();
      writeFileSync(`${state}/boot`, "second\n");
    };
    assert.deepEqual(verdict(await reboot({ connect_timeout: 0.3, reboot_timeout: 20 }, { onEvent })), DONE);
    assert.equal(asked(), "shutdown|-r|+0|Reboot initiated by Keelson|");
  });

  it("gives up on a host that never returns", async () => {
    install("shutdown", "sleep 1");
    const rebooting = reboot({ reboot_timeout: 1 });
    await eventually(asked);
    relay.accept("reset");
    relay.reset();
    const result = await rebooting;
    assert.deepEqual(verdict(result), { changed: true, failed: true, rebooted: false });
    assert.match(result.msg, /Timed out after 1 s waiting for the host to reboot/);
  });

  it("reports a command that fails, is missing, or has no proof", async () => {
    assert.match((await reboot()).msg, /no program to reboot with at .*\/shutdown, .*\/reboot/);
    install("shutdown", "echo Access denied >&2; exit 1");
    assert.match((await reboot({ boot_time_command: "true" })).msg, /boot_time_command printed nothing/);
    assert.equal(asked(), undefined);
    const result = await reboot();
    assert.deepEqual([verdict(result), result.stderr], [REFUSED, "Access denied"]);
  });

  it("refuses the local machine, also over SSH and in check mode", async () => {
    install("shutdown", "");
    writeFileSync(`${state}/boot`, readFileSync("/proc/sys/kernel/random/boot_id"));
    const local = { variables: { ansible_connection: "local" } };
    for (const options of [local, { ...local, check: true }, {}]) {
      const result = await reboot({ reboot_timeout: 0 }, options);
      assert.deepEqual(verdict(result), REFUSED);
      assert.match(result.msg, /the machine that Keelson runs on/);
    }
    assert.equal(asked(), undefined);
  });
});
