import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { systemd } from "../../../../engine/modules/system/systemd.ts";
import { runModule } from "../../../support/modules.ts";
import { converge, labHost } from "./lab-host.ts";

describe("systemd", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
  });
  const run = (args, options?) => runModule(host, systemd, args, options);
  const INSTALL = "[Install]\nWantedBy=multi-user.target";
  const writeUnit = (name, rest = INSTALL, start = "sleep infinity") =>
    machine.run(`printf '[Service]\nExecStart=${start}\n${rest}\n' >/usr/lib/systemd/system/${name}.service`);
  const stateOf = async (name) =>
    (await machine.attempt(`systemctl is-active -- ${name}; systemctl is-enabled -- ${name}`)).stdout
      .split("\n")
      .join(" ")
      .trim();

  it("starts and enables a unit, then stops and disables it", async () => {
    await writeUnit("-idle");
    const started = await converge(host, systemd, { name: "-idle", state: "started", enabled: true });
    assert.deepEqual(
      [started.roundTrips, started.state, started.status.ActiveState],
      [2, "started", "inactive"],
    );
    assert.equal(await stateOf("-idle"), "active enabled");
    await converge(host, systemd, { name: "-idle.service", state: "stopped", enabled: false });
    assert.equal(await stateOf("-idle"), "inactive disabled");
  });

  it("notices a link that was removed behind systemd's back", async () => {
    await writeUnit("stale");
    await converge(host, systemd, { name: "stale", state: "started", enabled: true });
    await machine.run("rm /etc/systemd/system/multi-user.target.wants/stale.service");
    await converge(host, systemd, { name: "stale", enabled: true });
  });

  it("restarts with the new unit file, and reloads", async () => {
    await writeUnit("swap");
    await run({ name: "swap", state: "restarted" });
    await writeUnit("swap", "Type=exec\nExecReload=touch /run/reloaded", "sleep 12345");
    const restart = await run({ name: "swap", state: "restarted", daemon_reload: true });
    assert.deepEqual([restart.changed, restart.roundTrips], [true, 2]);
    await run({ name: "swap", state: "reloaded" });
    assert.match(await machine.run("pgrep -a sleep; ls /run/reloaded"), /sleep 12345/);
    assert.equal((await run({ daemon_reload: true })).changed, false);
  });

  it("masks and unmasks", async () => {
    await writeUnit("barred");
    await run({ name: "barred", state: "started", enabled: true });
    await converge(host, systemd, { name: "barred", state: "stopped", enabled: false, masked: true });
    assert.equal(await stateOf("barred"), "inactive masked");
    await converge(host, systemd, { name: "barred", state: "started", enabled: true, masked: false });
    assert.equal(await stateOf("barred"), "active enabled");
  });

  it("leaves aliases, static units and units between restarts as they are", async () => {
    await writeUnit("looping", "Restart=always\nRestartSec=1000", "false");
    await run({ name: "looping", state: "started" });
    for (const args of [
      { name: "sshd", state: "started", enabled: true },
      { name: "looping", state: "started", enabled: true },
      { name: "looping", enabled: false },
    ]) {
      assert.equal((await run(args)).changed, false, JSON.stringify(args));
    }
  });

  it("shows the unit's log when it fails to start", async () => {
    await writeUnit("broken", "Type=oneshot", "ls /no-such-thing");
    await assert.rejects(run({ name: "broken", state: "started" }), ({ message, result }) => {
      assert.match(message, /^Could not start broken/);
      assert.match(result.stderr, /ls \/no-such-thing \(code=exited, status=2\)/);
      return true;
    });
  });

  it("refuses a missing unit, except as a prediction", async () => {
    const args = { name: "nothing", state: "started", enabled: true };
    await assert.rejects(run(args), /Could not find the requested service nothing/);
    const { changed, warnings } = await run(args, { check: true });
    assert.deepEqual([changed, warnings.length], [true, 1]);
    await assert.rejects(run({ name: "ssh*", state: "stopped" }), /is a pattern/);
  });

  it("enables units for all users", async () => {
    await machine.run(
      "printf '[Service]\nExecStart=true\n[Install]\nWantedBy=default.target\n' >/etc/systemd/user/mine.service",
    );
    await converge(host, systemd, { name: "mine", enabled: true, scope: "global" });
    assert.equal(await machine.run("systemctl --global is-enabled mine"), "enabled");
  });
});
