import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { sysctl, withSetting } from "../../../../engine/modules/system/sysctl.ts";
import { runModule } from "../../../support/modules.ts";
import { fc } from "../../../support/properties.ts";
import { converge, labHost } from "./lab-host.ts";

describe("sysctl", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
  });
  const run = (args) => runModule(host, sysctl, args);

  it("sets the kernel and the file, and keeps the other lines", async () => {
    const sysctl_file = "/etc/sysctl.d/a b.conf";
    await machine.run(`printf '# note\nnet/ipv4/tcp_rmem = 1 2 3\n  x.y = 1' >'${sysctl_file}'`);
    const args = { name: "net.ipv4.tcp_rmem", value: "4096 87380  6291000", sysctl_file };
    const { roundTrips, diffs } = await converge(host, sysctl, args);
    assert.deepEqual([roundTrips, diffs.length], [2, 2]);
    assert.equal(await machine.run("sysctl -n net.ipv4.tcp_rmem"), "4096\t87380\t6291000");
    assert.equal(
      await machine.run(`cat '${sysctl_file}'`),
      "# note\nnet.ipv4.tcp_rmem=4096 87380  6291000\n  x.y = 1",
    );

    await machine.run("sysctl -w net.ipv4.tcp_rmem='4096 87380 6291456'");
    await converge(host, sysctl, args);
    await converge(host, sysctl, { ...args, state: "absent" });
    assert.equal(await machine.run(`cat '${sysctl_file}'`), "# note\n  x.y = 1");
  });

  it("chooses a file that the host reads at boot", async () => {
    await converge(host, sysctl, { name: "net.ipv4.tcp_rfc1337", value: true, reload: false });
    assert.equal(await machine.run("sysctl -n net.ipv4.tcp_rfc1337"), "0");
    const atBoot =
      "/usr/lib/systemd/systemd-sysctl --prefix=net.ipv4.tcp_rfc1337; sysctl -n net.ipv4.tcp_rfc1337";
    assert.equal(await machine.run(atBoot), "1");

    await machine.run("touch /etc/sysctl.conf; ln -sf ../sysctl.conf /etc/sysctl.d/99-sysctl.conf");
    await converge(host, sysctl, { key: "net.ipv4.tcp_rfc1337", val: 0 });
    assert.equal(await machine.run("cat /etc/sysctl.conf"), "net.ipv4.tcp_rfc1337=0");
  });

  it("accepts a read-only parameter that already has the value", async () => {
    const value = await machine.run("sysctl -n vm.swappiness");
    await converge(host, sysctl, {
      name: "vm.swappiness",
      value,
      sysctl_set: true,
      sysctl_file: "/etc/ro.conf",
    });
  });

  it("saves nothing that the kernel refuses or lacks", async () => {
    const sysctl_file = "/etc/refused.conf";
    await assert.rejects(
      run({ name: "net.ipv4.ip_default_ttl", value: "999", sysctl_file }),
      /Could not set net.ipv4.ip_default_ttl to '999'/,
    );
    await assert.rejects(run({ name: "net.none", value: 1, sysctl_file }), /has no parameter net.none/);
    await assert.rejects(run({ name: "net.a", value: "1\nnet.b=2", sysctl_file }), /single line/);
    for (const name of ["net/../../x", "net.//.//.x", "a=b", "-a", "a\nb"]) {
      await assert.rejects(run({ name, value: 1, sysctl_file }), /not the name of a kernel parameter/);
    }
    assert.equal((await run({ name: "net.none", state: "absent", sysctl_file })).changed, false);
    await machine.run(`! test -e ${sysctl_file}`);
    await converge(host, sysctl, { name: "net.none", value: 1, sysctl_file, ignoreerrors: true });
  });

  it("edits any file idempotently, touching only its own key", () => {
    const line = fc.constantFrom("a.b=1", " a/b = 2", "-a.b=3", "#a.b=1", "a.bc=1", "", "junk");
    const others = (lines) => lines.filter((each) => !/^[ -]?a.b ?=/.test(each));
    const property = fc.property(fc.array(line), fc.constantFrom("1", "2", undefined), (lines, value) => {
      const edited = withSetting(lines, "a.b", value);
      assert.deepEqual(withSetting(edited, "a.b", value), edited);
      assert.deepEqual(others(edited), others(lines));
      assert.equal(edited.findLast((each) => !others(edited).includes(each))?.at(-1), value);
    });
    fc.assert(property);
  });
});
