import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { chmodSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { it } from "mocha";
import { scratch } from "../../../support/scratch.ts";
import {
  converge,
  cutShort,
  modeOf,
  modulesOn,
  NOBODY,
  onEachToolset,
  ownerOf,
  read,
  shell,
  snapshot,
} from "./support.ts";

const sha1 = (data) => createHash("sha1").update(data).digest("hex");

onEachToolset("copy of a file", ({ copy, template }, host) => {
  it("writes content, and returns Ansible's fields", async () => {
    const out = scratch();
    const dest = `${out}/f`;
    const result = await converge(copy, { dest, content: "é\nno newline" }, out);
    assert.equal(read(dest), "é\nno newline");
    assert.deepEqual(
      [result.dest, result.checksum, result.mode, result.size, result.owner],
      [dest, sha1("é\nno newline"), "0644", 13, "root"],
    );
    assert.deepEqual(result.diffs, [{ path: dest, before: "", after: "é\nno newline" }]);
    await converge(copy, { dest, content: { a: [1, "é"] } }, out);
    assert.equal(read(dest), '{"a": [1, "\\u00e9"]}');
  });

  it("keeps the owner and mode unless others are asked for", async () => {
    const out = scratch({ f: "old" });
    shell(`chown ${NOBODY}:1 f; chmod 4750 f`, out);
    const { diffs } = await converge(copy, { dest: `${out}/f`, content: "new" }, out);
    assert.deepEqual(diffs, [{ path: `${out}/f`, before: "old", after: "new" }]);
    assert.deepEqual([ownerOf(out, "f"), snapshot(out)], [`${NOBODY}:1`, { f: "4750 new" }]);
    const { ino } = statSync(`${out}/f`);
    await converge(copy, { dest: `${out}/f`, content: "new", mode: "u=rw,go=", group: "root" }, out);
    assert.deepEqual(
      [ownerOf(out, "f"), modeOf(out, "f"), statSync(`${out}/f`).ino],
      [`${NOBODY}:0`, "600", ino],
    );
  });

  it("tells files apart that differ only in NUL bytes, and shows no diff of them", async () => {
    const project = scratch({ src: "a\0b" });
    const out = scratch({ src: "\0ab" });
    const { diffs } = await converge(copy, { src: "src", dest: out }, out, { project });
    assert.deepEqual([diffs, read(out, "src")], [[], "a\0b"]);
  });

  it("streams a large file into new folders, with its own mode", async () => {
    const data = randomBytes(300_000);
    const [project, out] = [scratch({ big: data }), scratch()];
    chmodSync(`${project}/big`, 0o751);
    const args = { src: "big", dest: `${out}/a/b/`, mode: "preserve", directory_mode: "0700" };
    const { checksum, diffs } = await converge(copy, args, out, { project });
    assert.deepEqual(
      [checksum, diffs, modeOf(out, "a"), modeOf(out, "a/b/big")],
      [sha1(data), [], "700", "751"],
    );
    assert.ok(readFileSync(`${out}/a/b/big`).equals(data));
  });

  it("replaces a link, unless it is to follow it", async () => {
    const out = scratch({ "d/f": "old" });
    shell("ln -s d/f l; ln -s d to-folder; ln -s d/later dangling", out);
    await converge(copy, { dest: `${out}/l`, content: "followed", follow: true }, out);
    await converge(copy, { dest: `${out}/dangling`, content: "made", follow: true }, out);
    await converge(copy, { dest: `${out}/l`, content: "replaced" }, out);
    assert.deepEqual(
      [read(out, "d/f"), read(out, "d/later"), snapshot(out).l],
      ["followed", "made", "644 replaced"],
    );
  });

  it("honours force, backup and validate", async () => {
    const out = scratch({ f: "old" });
    const dest = `${out}/f`;
    assert.equal((await copy({ dest, content: "new", force: false, mode: "0600" })).changed, false);
    const rejected = await copy({
      dest,
      content: "bad",
      backup: true,
      validate: `sh -c 'echo "no $(cat "$0")" >&2; exit 3' %s`,
    }).catch((error) => error);
    assert.deepEqual(
      [rejected.message, rejected.result.rc, rejected.result.stderr],
      [`Could not validate the new contents of ${dest}: no bad`, 3, "no bad"],
    );
    assert.deepEqual(snapshot(out), { f: "644 old" });
    const { backup_file } = await converge(
      copy,
      { dest, content: "good", backup: true, validate: "grep good %s" },
      out,
    );
    assert.match(backup_file, /\/f\.\d+\.\d{4}-\d\d-\d\d@\d\d:\d\d:\d\d~$/);
    assert.deepEqual([read(dest), read(backup_file)], ["good", "old"]);
  });

  it("copies within the host", async () => {
    const out = scratch({ src: "text", "d/other": "" });
    const result = await converge(copy, { src: `${out}/src`, dest: `${out}/d`, remote_src: true }, out);
    assert.deepEqual(
      [result.dest, result.checksum, result.diffs[0].after, read(out, "d/src")],
      [`${out}/d/src`, sha1("text"), "text", "text"],
    );
    await assert.rejects(
      copy({ src: `${out}/none`, dest: `${out}/d`, remote_src: true }),
      /none does not exist/,
    );
  });

  it("leaves the old file whole when an upload is cut short", async () => {
    const out = scratch({ f: "old" });
    await assert.rejects(
      modulesOn(cutShort(host, 2)).copy({ dest: `${out}/f`, content: "longer" }),
      /cut short/,
    );
    assert.deepEqual(snapshot(out), { f: "644 old" });
  });

  it("refuses what it cannot do", async () => {
    const out = scratch();
    await assert.rejects(copy({ dest: `${out}/no/f`, content: "" }), /the directory .*\/no does not exist/);
    await assert.rejects(copy({ dest: out, content: "" }), /is a directory, not a file/);
    await assert.rejects(copy({ dest: `${out}/f` }), /needs src or content/);
    await assert.rejects(copy({ dest: `${out}/f`, content: "", validate: "true" }), /must hold %s/);
  });

  it("renders a template, however it was saved", async () => {
    const [project, out] = [scratch({ t: "\ufeff# {{ansible_managed}}\r\nport={{port}}\r\n" }), scratch()];
    const options = { project, variables: { port: 80 } };
    await converge(template, { src: "t", dest: out, mode: "0600" }, out, options);
    await converge(template, { src: "t", dest: `${out}/dos`, newline_sequence: "\\r\\n" }, out, options);
    assert.deepEqual(snapshot(out), {
      t: "600 # Ansible managed\nport=80\n",
      dos: "644 # Ansible managed\r\nport=80\r\n",
    });
    const error = await template({ src: "t", dest: out }, { project }).catch((thrown) => thrown);
    assert.deepEqual([error.position.file, error.position.line], [`${project}/t`, 2]);
  });
});

onEachToolset("copy of a tree", ({ copy }, host) => {
  const files = { "tree/top": "top", "tree/sub/.hidden": "hidden" };

  it("copies the directory, or with a trailing slash its contents", async () => {
    const [project, out] = [scratch(files), scratch()];
    shell("mkdir tree/empty", project);
    await converge(copy, { src: "tree", dest: `${out}/whole` }, out, { project });
    await converge(copy, { src: "tree/", dest: `${out}/in`, mode: "0640", directory_mode: "0750" }, out, {
      project,
    });
    assert.deepEqual(snapshot(`${out}/whole/tree`), {
      top: "644 top",
      empty: "755/",
      sub: "755/",
      "sub/.hidden": "644 hidden",
    });
    assert.deepEqual(snapshot(`${out}/in`), {
      top: "640 top",
      empty: "750/",
      sub: "750/",
      "sub/.hidden": "640 hidden",
    });
    assert.equal(modeOf(out, "in"), "750");
  });

  it("replaces only what differs, and keeps the rest and its attributes", async () => {
    const [project, out] = [scratch(files), scratch({ top: "top", "sub/.hidden": "HIDDEN", extra: "" })];
    shell(`chmod 600 sub/.hidden; chown ${NOBODY} sub/.hidden`, out);
    const { ino } = statSync(`${out}/top`);
    assert.equal((await copy({ src: "tree/", dest: out, force: false }, { project })).changed, false);
    await assert.rejects(
      copy({ src: "tree/", dest: out, validate: "grep -q top %s" }, { project }),
      /validate/,
    );
    const { diffs } = await converge(copy, { src: "tree/", dest: out }, out, { project });
    assert.deepEqual(diffs, [{ path: `${out}/sub/.hidden`, before: "HIDDEN", after: "hidden" }]);
    assert.deepEqual(snapshot(out), {
      top: "644 top",
      extra: "644 ",
      sub: "755/",
      "sub/.hidden": "600 hidden",
    });
    assert.deepEqual([statSync(`${out}/top`).ino, ownerOf(out, "sub/.hidden")], [ino, `${NOBODY}:0`]);
    await converge(copy, { src: "tree/", dest: out, mode: "0400" }, out, { project });
    assert.equal(modeOf(out, "top"), "400");
  });

  it("follows the project's links, unless told not to or they lead in a circle", async () => {
    const [project, out] = [scratch(files), scratch()];
    shell("ln -s top tree/l; ln -s .. tree/sub/up", project);
    await converge(copy, { src: "tree/", dest: `${out}/a` }, out, { project });
    await converge(copy, { src: "tree/", dest: `${out}/b`, local_follow: false }, out, { project });
    const found = snapshot(out);
    assert.deepEqual([found["a/l"], found["a/sub/up"], found["b/l"]], ["644 top", "-> ..", "-> top"]);
  });

  it("takes more names than fit one command, and long and large files", async () => {
    const names = Array.from({ length: 400 }, (_, index) => `tree/d${index % 3}/${"n".repeat(200)}${index}`);
    const project = scratch({
      ...Object.fromEntries(names.map((name) => [name, name])),
      "tree/big": randomBytes(200_001),
    });
    const out = scratch();
    await converge(copy, { src: "tree/", dest: out, mode: "0644" }, out, { project });
    assert.deepEqual(snapshot(out), snapshot(`${project}/tree`));
  });

  it("copies a tree within the host, with its modes and links", async () => {
    const [from, out] = [scratch(files), scratch()];
    shell("chmod 700 tree tree/top; chmod 750 tree/sub", from);
    symlinkSync("top", `${from}/tree/l`);
    const args = { src: `${from}/tree`, dest: out, remote_src: true };
    await converge(copy, args, out);
    writeFileSync(`${from}/tree/sub/.hidden`, "HIDDEN");
    await converge(copy, args, out);
    assert.deepEqual(snapshot(out), snapshot(from));
  });

  it("changes nothing if the stream stops, even between two files", async () => {
    const [project, out] = [scratch({ "tree/d/a": "a", "tree/d/b": "b" }), scratch()];
    await assert.rejects(
      modulesOn(cutShort(host, 1536)).copy({ src: "tree/", dest: out }, { project }),
      /Could not write/,
    );
    assert.deepEqual(snapshot(out), {});
  });

  it("refuses to put a file in a directory's place", async () => {
    const [project, out] = [scratch(files), scratch({ "top/kept": "" })];
    await assert.rejects(copy({ src: "tree/", dest: out }, { project }), /top, which is a directory/);
  });
});
