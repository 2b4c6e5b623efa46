import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { modprobe } from "../../../../engine/modules/system/modprobe.ts";
import { sh } from "../../../../engine/transport/script.ts";
import { runModule } from "../../../support/modules.ts";
import { converge, labHost } from "./lab-host.ts";

/** Lab hosts may not touch the kernel's modules, so loading is tested against this stand-in. */
const FAKE_MODPROBE = `#!/bin/sh
case "$*" in
  *broken*) echo "FATAL: Module broken not found" >&2; exit 1 ;;
  "-n -v inner") ;;
  "-D inner") echo builtin inner ;;
  "-n -v "*) echo insmod "$3.ko" ;;
  "-r -- "*) rm -r "/sys/module/$3" ;;
  *) mkdir "/sys/module/$2"; shift; echo "$@" >"/sys/module/$1/initstate" ;;
esac`;

describe("modprobe", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
    await machine.run(
      `mkdir -p /opt/fake/modules && printf %s "$TEXT" >/opt/fake/modprobe && chmod +x /opt/fake/modprobe`,
      { env: { TEXT: FAKE_MODPROBE } },
    );
  });

  /** The host as though its kernel could, or could not, load modules. */
  const kernel = (isModular) => ({
    run(script, options) {
      const view = sh`mount --bind /opt/fake/modules /sys/module; mount -t tmpfs none /proc
        ${isModular ? sh`: >/proc/modules` : []}
        PATH=/opt/fake:$PATH; ${script}`;
      return host.run(sh`unshare --mount sh -c ${view.source}`, options);
    },
  });

  it("counts what the real kernel has as loaded, and keeps it for the next boot", async () => {
    const result = await runModule(host, modprobe, { name: "overlay" });
    assert.deepEqual([result.changed, result.roundTrips, result.warnings], [false, 1, []]);
    await converge(host, modprobe, { name: "br-netfilter", persistent: "present" });
    assert.equal(await machine.run("cat /etc/modules-load.d/br-netfilter.conf"), "br-netfilter");
    assert.equal(
      (await runModule(host, modprobe, { name: "br_netfilter", persistent: "present" })).changed,
      false,
    );
  });

  it("loads and unloads, with parameters that last", async () => {
    const args = { name: "dummy", params: "a=1 b=2", persistent: "present" };
    await converge(kernel(true), modprobe, args);
    assert.equal(await machine.run("cat /opt/fake/modules/dummy/initstate"), "dummy a=1 b=2");
    assert.equal(await machine.run("cat /etc/modprobe.d/dummy.conf"), "options dummy a=1\noptions dummy b=2");

    await machine.run("printf 'other\ndummy # needed\n' >/etc/modules-load.d/many.conf");
    await converge(kernel(true), modprobe, { name: "dummy", state: "absent", persistent: "absent" });
    assert.equal(
      await machine.run("cat /etc/modules-load.d/many.conf /etc/modules-load.d/dummy.conf"),
      "other\n#dummy # needed\n#dummy",
    );
    assert.equal(await machine.run("ls /opt/fake/modules"), "");
  });

  it("saves nothing for a module that does not load", async () => {
    await assert.rejects(
      runModule(kernel(true), modprobe, { name: "broken", persistent: "present" }),
      /Could not load broken/,
    );
    await machine.run("! test -e /etc/modules-load.d/broken.conf");
  });

  it("knows built-in modules that /sys does not list", async () => {
    assert.equal((await runModule(kernel(true), modprobe, { name: "inner" })).changed, false);
    await assert.rejects(
      runModule(kernel(true), modprobe, { name: "inner", state: "absent" }),
      /built into the kernel/,
    );
    const { changed, warnings } = await runModule(kernel(false), modprobe, { name: "ip_vs_rr" });
    assert.deepEqual([changed, warnings.length], [false, 1]);
  });
});
