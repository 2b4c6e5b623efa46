import assert from "node:assert/strict";
import { after, before, describe, it } from "mocha";
import { hostname } from "../../../../engine/modules/system/hostname.ts";
import { runModule } from "../../../support/modules.ts";
import { convergeInTwo, labHost } from "./lab-host.ts";

describe("hostname", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
  });
  after(() => machine.run(`hostname ${machine.name}; hostname >/etc/hostname`));
  const names = () => machine.run("uname -n; cat /etc/hostname");

  it("sets the name now and for the next boot, and updates the facts", async () => {
    await machine.run("printf '# mine\nold\n' >/etc/hostname");
    const { facts } = await convergeInTwo(host, hostname, { name: "web1.example.test" });
    assert.deepEqual(
      [facts.hostname, facts.fqdn, facts.domain],
      ["web1", "web1.example.test", "example.test"],
    );
    assert.equal(await names(), "web1.example.test\n# mine\nweb1.example.test");
    await machine.run("hostname drifted");
    await convergeInTwo(host, hostname, { name: "web1.example.test" });
  });

  it("goes through systemd if asked", async () => {
    await convergeInTwo(host, hostname, { name: "Web2", use: "systemd" });
    assert.equal(await names(), "Web2\nWeb2");
  });

  it("refuses a name that would not survive a boot", async () => {
    for (const name of ["", "a_b", "a..b", "a-", `${"a".repeat(60)}.test`]) {
      await assert.rejects(runModule(host, hostname, { name }), /is not a host name/);
    }
  });
});
