import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { dnf } from "../../../../engine/modules/packages/dnf.ts";
import { anyPackage } from "../../../../engine/modules/packages/package.ts";
import { compareVersions } from "../../../../engine/modules/packages/rpm.ts";
import { sh } from "../../../../engine/transport/script.ts";
import { awkward } from "../../../support/awkward.ts";
import { runModule } from "../../../support/modules.ts";
import { fc } from "../../../support/properties.ts";
import { converge, labHost, RPM_ROOT } from "../system/lab-host.ts";

const REPOSITORY = `set -e
publish() {
  printf 'Name: %s\\nVersion: %s\\nRelease: 1\\nSummary: test\\nLicense: none\\nBuildArch: noarch\\n%b\\n%%description\\n%%files\\n' "$1" "$2" "$3" >/tmp/spec
  rpmbuild --quiet -bb --define '_rpmdir /srv' --define '__spec_clean_template exit' /tmp/spec
}
publish kt-a 1.9; publish kt-a 1.10; publish kt-b 1.0 'Requires: kt-lib\\nProvides: kt-virtual'; publish kt-lib 1.0
createrepo_c --quiet /srv
mkdir -p /etc/yum.repos.d /etc/dnf/vars; echo 9 >/etc/dnf/vars/releasever
printf '[local]\\nname=local\\nbaseurl=file:///srv\\ngpgcheck=0\\n' >/etc/yum.repos.d/local.repo`;

describe("dnf", () => {
  let host;
  const inRoot = async (script) => {
    const { status, stdout, stderr } = await host.run(sh`sh -c ${script}`);
    assert.equal(status, 0, stderr.toString());
    return stdout.toString().trim();
  };
  before(async function () {
    this.timeout(600_000);
    const { machine } = await labHost();
    // dnf looks up the host's own name each time it starts.
    await machine.run(
      `cd ${RPM_ROOT}; mount --bind /proc proc; mount --rbind /dev dev; cp /etc/passwd /etc/group /etc/hosts /etc/resolv.conf etc`,
    );
    ({ host } = await labHost({ prefix: `chroot ${RPM_ROOT}` }));
    await inRoot(REPOSITORY);
  });
  const run = (args, options?) => runModule(host, dnf, args, options);
  const installed = () => inRoot("rpm -qa --qf '%{NAME}-%{VERSION}\\n' | sort | paste -s -d ' '");

  it("installs a list at its versions, and knows capabilities and globs", async () => {
    const { results, roundTrips } = await converge(host, anyPackage, { name: ["kt-a-1.9", "kt-virtual"] });
    assert.equal(roundTrips, 2);
    assert.ok(results.includes("Installed: kt-lib-1.0-1.noarch"));
    const again = await run({ name: ["kt-a", "kt-a-1.*", "kt-virtual", "kt-b.noarch"] });
    assert.deepEqual([again.changed, again.roundTrips], [false, 1]);
    assert.equal(await installed(), "kt-a-1.9 kt-b-1.0 kt-lib-1.0");
  });

  it("upgrades, and downgrades only if allowed", async () => {
    await converge(host, dnf, { name: "kt-a", state: "latest", update_cache: true });
    assert.equal((await run({ name: "kt-a-1.9" })).changed, false);
    await converge(host, dnf, { name: "/srv/noarch/kt-a-1.9-1.noarch.rpm", allow_downgrade: true });
    assert.equal(await installed(), "kt-a-1.9 kt-b-1.0 kt-lib-1.0");
  });

  it("removes only what is named", async () => {
    await converge(host, dnf, { name: ["kt-b", "never-heard-of"], state: "absent" });
    assert.equal(await installed(), "kt-a-1.9 kt-lib-1.0");
  });

  it("installs a file from an awkward path, unless that has a line break", async () => {
    const property = fc.asyncProperty(awkward, async (text) => {
      const path = `/srv/x${text}.rpm`;
      await inRoot(sh`rpm -e kt-b; cp /srv/noarch/kt-b-1.0-1.noarch.rpm ${path}`.source);
      const installing = runModule(host, anyPackage, { name: [path] });
      if (text.includes("\n")) return assert.rejects(installing, /not a package's name/);
      assert.equal((await installing).changed, true);
      assert.match(await installed(), /kt-b-1.0/);
    });
    await fc.assert(property, { numRuns: 3, examples: [["- '\"$x é"], ["\n"]] });
    await run({ name: "kt-b", state: "absent" });
  });

  it("reports what dnf refuses", async () => {
    for (const check of [true, false]) {
      await assert.rejects(run({ name: "kt-b", disablerepo: "local" }, { check }), /Could not install kt-b/);
    }
    await assert.rejects(run({ name: "--all" }), /not a package's name/);
  });

  it("waits for the lock no longer than it is told to", async () => {
    // dnf's lock is a file with the id of a living process.
    await inRoot("echo 1 >/var/lib/dnf/rpmdb_lock.pid");
    await assert.rejects(run({ name: "kt-b", lock_timeout: 0 }), /another program held the package lock/);
    await inRoot("rm /var/lib/dnf/rpmdb_lock.pid");
  });

  it("orders versions as rpm does", async () => {
    const version = fc
      .string({ unit: fc.constantFrom(..."0129ab.~^_".split("")), maxLength: 5 })
      .map((rest) => `1${rest}`);
    const pairs = fc.sample(fc.tuple(version, version), 500);
    const lua = pairs.map(([a, b]) => `print(rpm.vercmp("${a}", "${b}") .. " ")`).join("\n");
    const orders = (await inRoot(`rpm --eval '%{lua:${lua}}'`)).split(/\s+/).map(Number);
    assert.deepEqual(
      pairs.map(([a, b]) => compareVersions(a, b)),
      orders,
    );
  });
});
