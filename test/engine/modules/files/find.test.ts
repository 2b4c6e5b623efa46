import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { describe, it } from "mocha";
import { scratch } from "../../../support/scratch.ts";
import { AS_NOBODY, modeOf, modulesOn, nobodysFolder, onEachToolset, shell, shellHost } from "./support.ts";

onEachToolset("find", ({ find }) => {
  const paths = scratch({
    "a.log": "one\r\nalpha\r\n",
    "b.txt": "x".repeat(2048),
    "c.bin": Buffer.from([0xe9, 0, 10, 0x61]),
    ".h/d.log": "",
    ".i": "",
    "sub/deep/e.log": "an alpha",
  });
  shell("ln -s a.log link; ln -s sub/deep way; chmod 750 b.txt; touch -d '3 days ago' a.log", paths);

  for (const [args, expected] of [
    [{}, "a.log b.txt c.bin"],
    [{ hidden: true, patterns: ".*,?.txt" }, ".i b.txt"],
    [{ recurse: true, patterns: "*.log" }, "a.log .h/d.log sub/deep/e.log"],
    [{ recurse: true, patterns: "*.log", depth: 2, follow: true }, "a.log .h/d.log way/e.log"],
    [{ recurse: true, patterns: "*.log", limit: 2 }, "a.log .h/d.log"],
    [{ file_type: "any", excludes: "[ab].*", size: "1m" }, "link sub way"],
    [{ file_type: "link", follow: true }, "link way"],
    [{ file_type: "directory", recurse: true }, "sub sub/deep"],
    [{ use_regex: true, patterns: ["b", "log"] }, "b.txt"],
    [{ age: "2d" }, "a.log"],
    [{ age: "-1h" }, "b.txt c.bin"],
    [{ age: 0 }, "a.log b.txt c.bin"],
    [{ age: "2d", age_stamp: "ctime" }, ""],
    [{ size: "2K" }, "b.txt"],
    [{ size: -4 }, "c.bin"],
    [{ mode: "u=rwx,g=rx" }, "b.txt"],
    [{ mode: "0111", exact_mode: false }, "b.txt"],
    [{ recurse: true, contains: "alpha$" }, "a.log"],
    [{ recurse: true, contains: "alpha$", read_whole_file: true }, "a.log sub/deep/e.log"],
    [{ contains: "é", encoding: "latin-1" }, "c.bin"],
  ]) {
    it(`selects by ${JSON.stringify(args)}`, async () => {
      const { files } = await find({ paths, ...args });
      assert.equal(files.map(({ path }) => path.slice(paths.length + 1)).join(" "), expected);
    });
  }

  it("describes what it finds, in one round trip", async () => {
    const { files, matched, examined, changed, roundTrips } = await find({
      paths: `${paths}//`,
      patterns: "b*",
    });
    assert.deepEqual([matched, examined, changed, roundTrips], [1, 8, false, 1]);
    const [{ path, mode, size, isreg, xusr, roth, pw_name }] = files;
    assert.deepEqual(
      [path, mode, size, isreg, xusr, roth, pw_name],
      [`${paths}/b.txt`, "0750", 2048, true, true, false, "root"],
    );
    const summed = await find({ paths, patterns: "b*", get_checksum: true, checksum_algorithm: "sha256" });
    assert.equal(summed.files[0].checksum, createHash("sha256").update("x".repeat(2048)).digest("hex"));
  });

  it("warns of a path that is no directory, and searches the others", async () => {
    const { matched, skipped_paths, warnings } = await find({ paths: [`${paths}/none`, paths] });
    assert.deepEqual([matched, Object.keys(skipped_paths), warnings.length], [3, [`${paths}/none`], 1]);
  });

  it("refuses what it cannot honour", async () => {
    await assert.rejects(find({ paths, age: "2y" }), /age must be a whole number with one of the units s, m/);
    await assert.rejects(find({ paths, contains: "a", file_type: "any" }), /contains needs/);
    const huge = scratch();
    shell("truncate -s 65M f", huge);
    await assert.rejects(find({ paths: huge, contains: "a" }), /\/f, which is larger than 64 MiB/);
  });
});

describe("find without root", () => {
  const { find } = modulesOn(shellHost(AS_NOBODY));

  it("names the directories that it cannot read, and passes over such files", async () => {
    const paths = nobodysFolder({ "shut/f": "a", locked: "a", open: "a" });
    shell("chmod 0 shut locked", paths);
    const { files, skipped_paths, msg } = await find({ paths, recurse: true, contains: "a" });
    assert.deepEqual(
      files.map(({ path }) => basename(path)),
      ["open"],
    );
    assert.deepEqual(skipped_paths, { [`${paths}/shut`]: "Permission denied" });
    assert.match(msg, /^Not all paths examined/);
  });
});

onEachToolset("tempfile", ({ tempfile }) => {
  it("creates something new and private each time, but not in check mode", async () => {
    const path = scratch();
    assert.equal((await tempfile({ path }, { check: true })).skipped, true);
    const [file, folder] = [
      await tempfile({ path, suffix: ".x" }),
      await tempfile({ path, state: "directory" }),
    ];
    assert.match(basename(file.path), /^ansible\.\w+\.x$/);
    assert.deepEqual([dirname(file.path), modeOf(file.path), modeOf(folder.path)], [path, "600", "700"]);
    await assert.rejects(tempfile({ path, prefix: "../" }), /cannot hold a slash/);
    await assert.rejects(tempfile({ path: `${path}/none` }), /Could not create a temporary file: .*none/);
    assert.equal(readdirSync(path).length, 2);
  });
});
