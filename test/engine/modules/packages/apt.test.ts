import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { inBackground } from "../../../../engine/async/modules.ts";
import { apt } from "../../../../engine/modules/packages/apt.ts";
import { anyPackage } from "../../../../engine/modules/packages/package.ts";
import { runModule } from "../../../support/modules.ts";
import { converge, labHost } from "../system/lab-host.ts";

const PUBLISH = `publish() {
  root=$(mktemp -d); file=$1_$2.deb
  mkdir -p "$root/DEBIAN" "$root/etc" /srv/debs
  printf 'Package: %s\\nVersion: %s\\nArchitecture: all\\nMaintainer: none\\nDescription: test\\n%b' "$1" "$2" "$3" >"$root/DEBIAN/control"
  echo "$2" >"$root/etc/$1.conf"; echo "/etc/$1.conf" >"$root/DEBIAN/conffiles"
  chmod -R a+rX "$root"; cd /srv/debs; dpkg-deb -Znone -b "$root" "$file" >/dev/null
  { cat "$root/DEBIAN/control"; printf 'Filename: ./%s\\nSize: %s\\nSHA256: %.64s\\n\\n' "$file" "$(stat -c %s "$file")" "$(sha256sum "$file")"; } >>Packages
}`;

describe("apt", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
    await machine.run(`set -e; ${PUBLISH}
      publish kt-a 1.0-1; publish kt-a 2.0-1; publish kt-b 1.0 'Depends: kt-lib\\nProvides: kt-virtual\\n'
      publish kt-lib 1.0; publish kt-c 1.0; publish kt-d 1.0
      rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
      echo 'deb [trusted=yes] copy:/srv/debs ./' >/etc/apt/sources.list`);
  });
  const run = (args, options?) => runModule(host, apt, args, options);
  const installed = async () =>
    (await machine.run("dpkg -l | awk '$2 ~ /^kt-/ { print $1, $2, $3 }'")).split("\n").filter(Boolean);

  it("refreshes the lists only when they are missing or old", async () => {
    await converge(host, apt, { cache_valid_time: 3600 });
    await machine.run(`${PUBLISH}; publish kt-e 1.0`);
    assert.equal((await run({ update_cache: true, cache_valid_time: 3600 })).cache_updated, false);
    await machine.run("touch -d '2 hours ago' /var/lib/apt/lists");
    assert.equal((await run({ update_cache: true, cache_valid_time: 3600 })).changed, true);
    assert.equal((await run({ update_cache: true })).changed, false);
  });

  it("installs a list at its versions, and upgrades nothing that is there", async () => {
    const { roundTrips, diffs } = await converge(host, apt, { name: ["kt-a=1.*", "kt-b"] });
    assert.equal(roundTrips, 2);
    assert.deepEqual(diffs[0].after.trim().split("\n").sort(), ["kt-a 1.0-1", "kt-b 1.0", "kt-lib 1.0"]);
    await converge(host, anyPackage, { name: "kt-a,kt-c" });
    assert.deepEqual(await installed(), ["ii kt-a 1.0-1", "ii kt-b 1.0", "ii kt-c 1.0", "ii kt-lib 1.0"]);
    for (const check of [true, false]) {
      for (const name of ["kt-virtual", "kt-a*"])
        assert.equal((await run({ name }, { check })).changed, false);
    }
  });

  it("upgrades without asking about an edited configuration, and downgrades only if allowed", async () => {
    await machine.run("echo mine >/etc/kt-a.conf");
    await converge(host, apt, { name: "kt-a", state: "latest" });
    assert.equal(await machine.run("cat /etc/kt-a.conf"), "mine");
    await assert.rejects(run({ name: "kt-a=1.0-1" }), /Could not install kt-a=1.0-1/);
    await converge(host, apt, { name: "kt-a=1.0-1", allow_downgrade: true });
    await converge(host, apt, { name: "kt-a>=1.5" });
    await assert.rejects(run({ name: "kt-a>=3" }), ({ result }) =>
      /No version of kt-a from 3 on/.test(result.stderr),
    );
    await converge(host, apt, { deb: "/srv/debs/kt-a_1.0-1.deb", allow_downgrade: true });
    await converge(host, apt, { upgrade: "dist" });
  });

  it("waits for the lock", async () => {
    // apt holds its lock while it runs a hook.
    const hook = "touch /run/locked; while [ -e /run/locked ]; do sleep 0.05; done";
    const holder = machine.run(`apt-get install -y -o 'DPkg::Pre-Invoke::=${hook}' kt-e`);
    await machine.run("until [ -e /run/locked ]; do sleep 0.05; done");
    await assert.rejects(run({ name: "kt-d", lock_timeout: 0 }), /another program held the package lock/);
    const releasing = {
      async run(script, options) {
        const outcome = await host.run(script, options);
        if (outcome.status !== 0) await machine.run("rm -f /run/locked");
        return outcome;
      },
    };
    const { changed, roundTrips } = await runModule(releasing, apt, { name: "kt-d" });
    await holder;
    assert.ok(changed && roundTrips > 2);
  });

  it("removes and purges, but keeps a dependency that was asked for", async () => {
    assert.equal((await run({ name: "kt-lib" })).changed, false);
    await converge(host, anyPackage, { name: ["kt-b", "never-heard-of"], state: "absent" });
    assert.equal((await run({ autoremove: true })).changed, false);
    assert.deepEqual(
      (await installed()).filter((line) => /kt-(b|lib)/.test(line)),
      ["rc kt-b 1.0", "ii kt-lib 1.0"],
    );
    await converge(host, apt, { name: "kt-*", state: "absent", purge: true });
    assert.deepEqual(await installed(), []);
  });

  it("takes a name for nothing but a name", async () => {
    for (const name of ["curl-", "-y", "?installed", "~i", "a b", "a\nb", "kt-a=1-"]) {
      await assert.rejects(run({ name: [name] }), /is not a Debian package's name/);
      await assert.rejects(runModule(host, anyPackage, { name: [name] }), /is not a Debian package's name/);
    }
    await assert.rejects(run({ name: "kt.a" }), ({ result }) =>
      /Unable to locate package kt.a/.test(result.stderr),
    );
    assert.deepEqual(await installed(), []);
  });

  it("installs as an async job", async () => {
    await run({ name: "kt-d", state: "absent", update_cache: true });
    const job = () => runModule(host, inBackground(apt, { limit: 60, poll: 1 }), { name: "kt-d" });
    assert.deepEqual([(await job()).changed, (await job()).changed], [true, false]);
    assert.ok((await installed()).includes("ii kt-d 1.0"));
  });
});
