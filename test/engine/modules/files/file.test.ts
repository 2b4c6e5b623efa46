import assert from "node:assert/strict";
import { existsSync, statSync, symlinkSync } from "node:fs";
import { it } from "mocha";
import { scratch } from "../../../support/scratch.ts";
import { converge, modeOf, NOBODY, onEachToolset, ownerOf, shell, snapshot } from "./support.ts";

onEachToolset("file", ({ file }) => {
  it("gives its attributes to every directory that it creates", async () => {
    const out = scratch();
    const result = await converge(
      file,
      { path: `${out}/a/b/`, state: "directory", mode: "0750", owner: "nobody" },
      out,
    );
    assert.deepEqual(snapshot(out), { a: "750/", "a/b": "750/" });
    assert.equal(ownerOf(out, "a"), `${NOBODY}:0`);
    assert.deepEqual([result.state, result.mode, result.owner], ["directory", "0750", "nobody"]);
    assert.deepEqual(result.diffs, [
      { path: `${out}/a/b`, before: "state: absent\n", after: "state: directory\n" },
    ]);
  });

  it("clears a directory's set-group-ID bit, and keeps a set-user-ID bit through a change of owner", async () => {
    const out = scratch({ "d/f": "" });
    shell("chmod 2755 d; chmod 4755 d/f", out);
    await converge(file, { path: `${out}/d`, mode: "0755" }, out);
    await converge(file, { path: `${out}/d/f`, mode: "4755", owner: NOBODY }, out);
    assert.deepEqual(snapshot(out), { d: "755/", "d/f": "4755 " });
  });

  it("recurses without following links, whatever the names' encoding", async () => {
    const out = scratch({ "d/sub/f": "", outside: "" });
    shell(`ln -s ../outside d/link; touch "d/$(printf 'caf\\351')"`, out);
    const args = { path: `${out}/d`, recurse: true, mode: "u=rwX,go=", group: NOBODY };
    assert.equal((await file(args)).roundTrips, 2);
    assert.equal((await file(args)).changed, false);
    assert.equal(
      shell("stat -c %a:%g d d/sub d/sub/f d/caf* outside | xargs", out),
      "700:65534 700:65534 600:65534 600:65534 644:0\n",
    );
  });

  it("touches, and sets or preserves times", async () => {
    const out = scratch();
    const path = `${out}/f`;
    await converge(
      file,
      { path, state: "touch", mode: "0600", access_time: "preserve", modification_time: "preserve" },
      out,
    );
    await converge(file, { path, modification_time: "202001020304.05" }, out);
    assert.deepEqual(statSync(path).mtime, new Date(2020, 0, 2, 3, 4, 5));
    assert.equal((await file({ path, state: "touch" })).changed, true);
    assert.ok(statSync(path).mtime.getFullYear() > 2020);
    assert.deepEqual(snapshot(out), { f: "600 " });
  });

  it("makes and redirects symbolic links, even those to directories", async () => {
    const out = scratch({ "a/f": "", "b/f": "" });
    await converge(file, { dest: `${out}/l`, src: "a", state: "link" }, out);
    await converge(file, { dest: `${out}/l`, src: "b", state: "link", mode: "0700" }, out);
    assert.deepEqual(snapshot(out), { a: "755/", "a/f": "644 ", b: "700/", "b/f": "644 ", l: "-> b" });
    await converge(file, { dest: `${out}/m`, src: "b", state: "link", follow: false, owner: NOBODY }, out);
    assert.deepEqual([ownerOf(out, "m"), ownerOf(out, "b")], [`${NOBODY}:0`, "0:0"]);
  });

  it("needs force for a dangling link or to replace a file, and never replaces a full directory", async () => {
    const out = scratch({ f: "", "full/f": "" });
    await assert.rejects(
      file({ path: `${out}/l`, src: "nowhere", state: "link" }),
      /nowhere, which does not exist/,
    );
    await assert.rejects(
      file({ path: `${out}/f`, src: "full", state: "link" }),
      /Refusing to replace the file/,
    );
    await assert.rejects(file({ path: `${out}/full`, src: "f", state: "link", force: true }), /not empty/);
    await converge(file, { path: `${out}/f`, src: "-nowhere", state: "link", force: true }, out);
    assert.deepEqual(snapshot(out), { f: "-> -nowhere", full: "755/", "full/f": "644 " });
  });

  it("makes hard links", async () => {
    const out = scratch({ f: "x", other: "y" });
    await assert.rejects(file({ path: `${out}/other`, src: `${out}/f`, state: "hard" }), /Refusing/);
    await converge(
      file,
      { path: `${out}/other`, src: `${out}/f`, state: "hard", force: true, mode: "0600" },
      out,
    );
    assert.equal(statSync(`${out}/other`).ino, statSync(`${out}/f`).ino);
    assert.equal(modeOf(out, "f"), "600");
  });

  it("removes a tree, and a link but not its target", async () => {
    const out = scratch({ "gone/deep/f": "", "kept/f": "" });
    symlinkSync("kept", `${out}/link`);
    await converge(file, { path: `${out}/gone`, state: "absent" }, out);
    await converge(file, { path: `${out}/link/`, state: "absent" }, out);
    assert.deepEqual(snapshot(out), { kept: "755/", "kept/f": "644 " });
  });

  it("refuses to plan the removal of an empty path or the root", async () => {
    await assert.rejects(file({ path: "", state: "absent" }, { check: true }), /cannot be empty/);
    for (const path of ["/", "//", "/.", "/usr/.."]) {
      await assert.rejects(file({ path, state: "absent" }, { check: true }), /is the root directory/);
    }
  });

  it("names the path and the cause of a failure", async () => {
    const out = scratch({ f: "" });
    await assert.rejects(file({ path: `${out}/none` }), /none does not exist/);
    await assert.rejects(file({ path: `${out}/f`, state: "directory" }), /f is a file, not a directory/);
    await assert.rejects(file({ path: out, state: "file" }), /is a directory, not a file/);
    await assert.rejects(file({ path: `${out}/new`, state: "touch", owner: "no-such" }), /new.*no-such/);
    assert.equal(existsSync(`${out}/new`), false);
  });
});
