import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { inBackground } from "../../../../engine/async/modules.ts";
import { aptRepository } from "../../../../engine/modules/packages/apt-repository.ts";
import { apt } from "../../../../engine/modules/packages/apt.ts";
import { deb822Repository } from "../../../../engine/modules/packages/deb822-repository.ts";
import { anyPackage } from "../../../../engine/modules/packages/package.ts";
import { runModule } from "../../../support/modules.ts";
import { fc } from "../../../support/properties.ts";
import { awkward } from "../../../support/awkward.ts";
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

  it("installs a .deb from a URL", async () => {
    const args = { deb: "file:///srv/debs/kt-c_1.0.deb" };
    const changes = [await run(args, { check: true }), await run(args), await run(args)];
    assert.deepEqual(
      changes.map(({ changed }) => changed),
      [true, true, false],
    );
    assert.deepEqual(await installed(), ["ii kt-c 1.0"]);
    assert.equal(await machine.run("find /var/tmp -name '*keelson-*'; dpkg -P kt-c >/dev/null"), "");
  });

  describe("repositories", () => {
    const PARTS = "/etc/apt/sources.list.d";
    const repo = "deb [trusted=yes] copy:/srv/more ./";
    const files = () => machine.run(`cd ${PARTS}; grep -r '' . | sort`);
    const isKnown = async () => (await machine.run("apt-cache policy")).includes("/srv/more");
    before(() => machine.run("cp -a /srv/debs /srv/more"));

    it("are added with their lists, and removed with their file", async () => {
      const { sources_added, diffs } = await converge(host, aptRepository, { repo: repo.replace(" ", "  ") });
      const path = `${PARTS}/copy_srv_more.list`;
      assert.deepEqual(
        [sources_added, diffs, await isKnown()],
        [[path], [{ path, before: "", after: `${repo}\n` }], true],
      );
      const { sources_removed } = await converge(host, aptRepository, { repo, state: "absent" });
      assert.deepEqual(
        [sources_removed, await machine.run(`ls ${PARTS}`), await isKnown()],
        [[path], "", false],
      );
    });

    it("are found wherever they stand, and leave other lines alone", async () => {
      await machine.run(`printf '#note\\n# ${repo} # why\\n' >${PARTS}/x.list`);
      await converge(host, aptRepository, { repo, filename: "y", update_cache: false });
      assert.equal(await files(), `./x.list:#note\n./x.list:${repo} # why`);
      await converge(host, aptRepository, { repo, state: "absent", update_cache: false });
      assert.equal(await files(), "./x.list:#note");
      await machine.run(`rm ${PARTS}/x.list`);
    });

    it("are taken out again if their lists cannot be fetched", async () => {
      const args = { repo: repo.replace("more", "none"), update_cache_retries: 0 };
      await assert.rejects(
        runModule(host, aptRepository, args),
        /Could not refresh the package lists: E: Failed to fetch/,
      );
      assert.equal(await machine.run(`ls ${PARTS}`), "");
    });

    it("are written as .sources files, with their key", async () => {
      await machine.run("printf -- '-----BEGIN PGP PUBLIC KEY BLOCK-----\\n' >/srv/key");
      const args = { name: "My Repo", uris: "copy:/srv/more", suites: "./", trusted: true };
      const { repo: text, key_filename } = await converge(host, deb822Repository, args);
      assert.deepEqual(
        [text, key_filename],
        ["X-Repolib-Name: My Repo\nSuites: ./\nTrusted: yes\nTypes: deb\nURIs: copy:/srv/more\n", null],
      );
      await run({ update_cache: true });
      assert.equal(await isKnown(), true);
      const inline = await converge(host, deb822Repository, { ...args, signed_by: "a\n\nb\n" });
      assert.match(inline.repo, /^Signed-By:\n a\n \.\n b\nSuites/m);
      const keyed = () => runModule(host, deb822Repository, { ...args, signed_by: "file:///srv/key" });
      assert.match((await keyed()).repo, /^Signed-By: \/etc\/apt\/keyrings\/my-repo.asc$/m);
      assert.equal((await keyed()).changed, false);
      await converge(host, deb822Repository, { name: "My Repo", state: "absent" });
      assert.equal(await machine.run("find /etc/apt -name 'my-repo*'"), "");
    });

    it("hold awkward values unharmed, or refuse them", async () => {
      const property = fc.asyncProperty(awkward, async (value) => {
        const line = `${repo.slice(0, -2)}s x${value}x`;
        for (const [module, args, expected] of [
          [aptRepository, { repo: line, update_cache: false }, line.replace(/ +/g, " ")],
          [aptRepository, { repo, filename: `x${value}`, update_cache: false }, repo],
          [deb822Repository, { name: `x${value}x`, uris: "copy:/srv/more", suites: "./" }, `x${value}x`],
        ]) {
          const refusal = await runModule(host, module, args).then(
            () => undefined,
            ({ message }) => message,
          );
          if (refusal)
            assert.match(refusal, /is not a line for|would not read a file|cannot hold a line break/);
          else assert.ok((await files()).includes(expected));
          if (!refusal) await runModule(host, module, { ...args, state: "absent" });
          assert.equal(await machine.run(`ls -A ${PARTS}`), "");
        }
      });
      await fc.assert(property, { numRuns: 5, examples: [["- '\"$x é"], ["\n"]] });
      for (const bad of [
        "deb",
        "deb http://h",
        "deb http://h suite",
        "# deb http://h s c",
        "rpm http://h s c",
      ]) {
        await assert.rejects(runModule(host, aptRepository, { repo: bad }), /is not a line for sources.list/);
      }
    });
  });

  it("installs a .deb from an awkward path, unless that has a line break", async () => {
    await machine.run(`${PUBLISH}; publish kt-odd 1.0`);
    const property = fc.asyncProperty(awkward, async (text) => {
      const deb = `/srv/x${text}.deb`;
      await machine.run('dpkg -P kt-odd; cp /srv/debs/kt-odd_1.0.deb "$DEB"', { env: { DEB: deb } });
      if (/[\r\n]/.test(text)) return assert.rejects(run({ deb }), /has a line break/);
      assert.equal((await run({ deb })).changed, true);
      assert.ok((await installed()).includes("ii kt-odd 1.0"));
    });
    await fc.assert(property, { numRuns: 5, examples: [["- '\"$x é"], ["\n"]] });
    await machine.run("dpkg -P kt-odd");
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
