import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { group } from "../../../../engine/modules/accounts/group.ts";
import { user } from "../../../../engine/modules/accounts/user.ts";
import { runModule } from "../../../support/modules.ts";
import { convergeInTwo, labHost } from "../system/lab-host.ts";

describe("accounts", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
  });

  describe("group", () => {
    it("adds, renumbers and removes a group", async () => {
      const added = await convergeInTwo(host, group, { name: "crew", gid_min: 4100, gid_max: 4199 });
      assert.equal(added.gid, 4100);
      const { diffs } = await convergeInTwo(host, group, { name: "crew", gid: 4200 });
      assert.deepEqual(diffs, [{ path: "group crew", before: "gid: 4100\n", after: "gid: 4200\n" }]);
      await assert.rejects(
        runModule(host, group, { name: "twin", gid: 4200 }),
        /Could not add the group twin/,
      );
      await convergeInTwo(host, group, { name: "twin", gid: 4200, non_unique: true });
      await convergeInTwo(host, group, { name: "crew", state: "absent" });
      assert.equal(await machine.run("getent group 4200"), "twin:x:4200:");
      assert.ok((await convergeInTwo(host, group, { name: "daemons", system: true })).gid < 1000);
    });

    it("removes a user's primary group only by force", async () => {
      await machine.run("useradd solo");
      await assert.rejects(runModule(host, group, { name: "solo", state: "absent" }), /Could not remove/);
      await convergeInTwo(host, group, { name: "solo", state: "absent", force: true });
    });
  });

  describe("user", () => {
    const run = (args, options?) => runModule(host, user, args, options);
    const converge = (args) => convergeInTwo(host, user, args);
    const shadow = async (name) => (await machine.run(`getent shadow ${name}`)).split(":");
    const [HASH, OTHER_HASH] = ["a", "b"].map((letter) => `$6$salt$${letter.repeat(86)}`);

    it("adds a user, changes each field and removes them", async () => {
      const added = await converge({ name: "ann", uid: 4301, comment: "Ann O'Nym", shell: "/bin/bash" });
      assert.deepEqual(
        [added.uid, added.group, added.home, added.create_home],
        [4301, 4301, "/home/ann", true],
      );
      await machine.run("touch /home/ann/mine");
      await converge({
        name: "ann",
        uid: 4302,
        group: "users",
        comment: "",
        home: "/srv/ann",
        move_home: true,
      });
      assert.equal(
        await machine.run("getent passwd ann; ls /srv/ann"),
        "ann:x:4302:100::/srv/ann:/bin/bash\nmine",
      );
      await converge({ name: "ann", state: "absent", remove: true });
      await machine.run("! getent passwd ann && ! test -e /srv/ann");
    });

    it("sets and appends groups, by name or number", async () => {
      await machine.run("groupadd bea");
      await converge({ name: "bea", groups: "adm, 100", create_home: false });
      await converge({ name: "bea", groups: ["sudo"], append: true, create_home: false });
      assert.equal(await machine.run("id -Gn bea; ! test -e /home/bea"), "users adm sudo");
      await converge({ name: "bea", groups: ["sudo"], create_home: false });
      assert.equal(await machine.run("id -Gn bea"), "users sudo");
      await converge({ name: "bea", groups: "", create_home: false });
      assert.equal(await machine.run("id -Gn bea"), "users");
    });

    it("refuses a missing group, except as a prediction", async () => {
      await assert.rejects(run({ name: "cy", groups: ["none"] }), /Group none does not exist/);
      const { changed, warnings } = await run({ name: "cy", group: "none" }, { check: true });
      assert.deepEqual([changed, warnings.length], [true, 1]);
      await assert.rejects(run({ name: "cy", local: true }), /has no argument 'local'/);
    });

    it("sets, locks and unlocks a password, whose hash travels only on standard input", async () => {
      const scripts = [];
      const watched = { run: (script, options) => (scripts.push(script.source), host.run(script, options)) };
      const steps = [
        [{ password: HASH }, HASH],
        [{ password_lock: true }, `!${HASH}`],
        [{ password: OTHER_HASH, password_lock: true }, `!${OTHER_HASH}`],
        [{ password_lock: false }, OTHER_HASH],
        [{ password: `!${OTHER_HASH}` }, `!${OTHER_HASH}`],
        [{ password: "*" }, "*"],
        [{ password: "!" }, "!"],
      ];
      for (const [args, hash] of steps) {
        const result = await convergeInTwo(watched, user, { name: "dee", ...args });
        assert.equal((await shadow("dee"))[1], hash);
        assert.doesNotMatch(JSON.stringify([result, scripts]), /salt/);
      }
      assert.equal((await run({ name: "dee", password: HASH, update_password: "on_create" })).changed, false);
      assert.equal((await run({ name: "dee", password_lock: false })).changed, false);
      assert.equal((await run({ name: "dee", password: "plain" }, { check: true })).warnings.length, 1);
      await assert.rejects(
        run({ name: "dee", password: `x\nroot:${HASH}` }),
        /'password' must be a single line/,
      );
    });

    it("sets and lifts the limits of age", async () => {
      const limits = { min: 1, max: 90, warn: 14, account_disable: 30 };
      const args = Object.fromEntries(
        Object.entries(limits).map(([key, days]) => [`password_expire_${key}`, days]),
      );
      await converge({ name: "eli", expires: 1_900_000_000.5, ...args });
      assert.deepEqual((await shadow("eli")).slice(3, 8), ["1", "90", "14", "30", "21990"]);
      await converge({ name: "eli", expires: -1, password_expire_max: -1 });
      assert.deepEqual((await shadow("eli")).slice(3, 8), ["1", "", "14", "30", ""]);
    });

    it("makes a missing home as useradd would", async () => {
      await converge({ name: "fay" });
      const listing = "cd /home/fay; find . -printf '%p %u %g %m\\n' | sort";
      const original = await machine.run(listing);
      await machine.run("rm -r /home/fay");
      await converge({ name: "fay" });
      assert.equal(await machine.run(listing), original);
    });

    it("generates a key once, and again by force", async () => {
      const args = { name: "gus", generate_ssh_key: true, ssh_key_type: "ed25519" };
      const { ssh_public_key, ssh_key_file, ssh_fingerprint } = await converge(args);
      assert.equal(await machine.run(`ssh-keygen -y -f ${ssh_key_file}`), ssh_public_key);
      assert.match(ssh_fingerprint, /^256 SHA256:\S+ gus@node1 \(ED25519\)$/);
      assert.equal(await machine.run("cd ~gus/.ssh; stat -c '%U %a' . *"), "gus 700\ngus 600\ngus 644");
      assert.equal((await run(args)).ssh_public_key, ssh_public_key);
      assert.notEqual((await run({ ...args, force: true })).ssh_public_key, ssh_public_key);
    });

    it("is not led out of a home by the user's links", async () => {
      await machine.run(
        "useradd -m hal; mkdir -m 755 /srv/not-hals; runuser -u hal -- ln -s /srv/not-hals ~hal/.ssh",
      );
      await assert.rejects(
        run({ name: "hal", generate_ssh_key: true, ssh_key_type: "ed25519" }),
        /Could not generate/,
      );
      await assert.rejects(run({ name: "hal", home: "/home/hal/.ssh/inner" }), /Could not create the home/);
      assert.equal(await machine.run("find /srv/not-hals -printf '%p %u %m'"), "/srv/not-hals root 755");
    });
  });
});
