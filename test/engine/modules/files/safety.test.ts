import assert from "node:assert/strict";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { setTimeout } from "node:timers/promises";
import { describe, it } from "mocha";
import { sh } from "../../../../engine/transport/script.ts";
import { fc } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";
import { awkward, PIECES } from "../../../support/awkward.ts";
import {
  AS_NOBODY,
  converge,
  modeOf,
  modulesOn,
  nobodysFolder,
  onEachToolset,
  read,
  shell,
  shellHost,
  snapshot,
} from "./support.ts";

/** A host that runs `prelude` before each script. */
const prepared = (host, prelude) =>
  modulesOn({ run: (script, options) => host.run(sh`${prelude}\n${script}`, options) });

onEachToolset("every file module", (modules, host) => {
  it("passes awkward names and values unharmed", async () => {
    const property = fc.asyncProperty(awkward, awkward, async (name, value) => {
      const [project, out] = [scratch({ [`tree/${name}/${name}`]: value }), scratch()];
      shell("tar -cf a.tar tree", project);
      writeFileSync(`${project}/-${name}`, "<{{value}}>");
      const {
        blockinfile,
        fetch,
        file,
        find,
        copy,
        lineinfile,
        replace,
        slurp,
        stat,
        tempfile,
        template,
        unarchive,
      } = prepared(host, sh`cd ${out}`);
      const options = { project, variables: { value } };
      const twice = async (module, args) => {
        assert.deepEqual(
          [(await module(args, options)).changed, (await module(args, options)).changed],
          [true, false],
        );
      };
      const [folder, line] = [`-${name}`, value.replace(/[\r\n]/g, "_")];
      const path = `${folder}/${name}`;
      await twice(file, { path: folder, state: "directory", mode: "0700" });
      await twice(copy, { dest: path, content: `${value}\n\n`, validate: "test -f %s" });
      await twice(lineinfile, { path, line: `${line}!` });
      await twice(file, { path: "link", src: path, state: "link" });
      assert.equal((await stat({ path: "link" })).stat.lnk_target, path);
      assert.equal(
        Buffer.from((await slurp({ src: "link" })).content, "base64").toString(),
        `${value}\n\n${line}!\n`,
      );
      const { files } = await find({ paths: [folder], patterns: ["*"], contains: "", get_checksum: true });
      assert.deepEqual(
        files.map((found) => [found.path, found.checksum]),
        [[path, (await stat({ path })).stat.checksum]],
      );
      await twice(template, { src: `-${name}`, dest: path });
      await twice(fetch, { src: path, dest: `${project}/got${name}`, flat: true });
      assert.equal(read(project, `got${name}`), `<${value}>`);
      await twice(copy, { dest: path, content: "old\n" });
      await twice(replace, { path, regexp: "^old", replace: line.replaceAll("\\", "\\\\") });
      await twice(blockinfile, { path, block: `${line}!`, marker: `{mark} ${line}!` });
      assert.equal(read(out, path), `${line}\nBEGIN ${line}!\n${line}!\nEND ${line}!\n`);
      const made = await tempfile({ path: folder, prefix: name, suffix: value });
      assert.ok(made.path.startsWith(`${out}/${path}`) && made.path.endsWith(value));
      assert.equal(read(made.path), "");
      await twice(file, { path: folder, state: "absent" });
      await twice(copy, { src: "tree/", dest: folder });
      await twice(copy, { src: `${folder}/`, dest: "again", remote_src: true });
      await twice(unarchive, { src: "a.tar", dest: "." });
      for (const copied of [folder, "again", "tree"])
        assert.deepEqual(snapshot(`${out}/${copied}`), snapshot(`${project}/tree`));
    });
    await fc.assert(property, {
      numRuns: 6,
      examples: [
        [PIECES.join(""), PIECES.join("")],
        ["a\n", "\n"],
      ],
    });
  });

  it("expands ~ and ~user, and follows the umask", async () => {
    const out = scratch();
    const { copy, file, stat } = prepared(host, sh`export HOME=${out}; umask 027`);
    await file({ path: "~/a b", state: "directory" });
    await copy({ dest: "~/a b/~", content: "" });
    await copy({ src: "t", dest: "~" }, { project: scratch({ "t/d/f": "" }) });
    assert.deepEqual(snapshot(out), {
      "a b": "750/",
      "a b/~": "640 ",
      t: "750/",
      "t/d": "750/",
      "t/d/f": "640 ",
    });
    assert.equal((await stat({ path: `~${userInfo().username}` })).stat.path, userInfo().homedir);
  });

  it("keeps a new file private until it is in place, and cleans up when it is stopped", async () => {
    const [out, signs] = [scratch({ f: "old" }), scratch()];
    const stop = new AbortController();
    const { copy } = modulesOn({
      run: (script, options) => host.run(script, { ...options, signal: stop.signal }),
    });
    const copying = copy({
      dest: `${out}/f`,
      content: "new",
      validate: `sh -c 'touch ${signs}/began; sleep 30' %s`,
    });
    while (!existsSync(`${signs}/began`)) await Promise.race([setTimeout(5), copying]);
    assert.equal(
      modeOf(
        out,
        readdirSync(out).find((name) => name !== "f"),
      ),
      "700",
    );
    stop.abort(new Error("stopped"));
    await assert.rejects(copying, /stopped/);
    assert.deepEqual(snapshot(out), { f: "644 old" });
    assert.equal((await modules.stat({ path: `${out}/f` })).stat.size, 3);
  });
});

describe("file modules among awkward mounts", () => {
  const host = shellHost("unshare --mount");
  const { copy, lineinfile } = modulesOn(host);
  const run = async (script) => (await host.run(script)).stdout.toString();

  it("leave the old file whole when the disk fills", async () => {
    const out = scratch();
    await run(sh`mount -t tmpfs -o size=64k,noexec none ${out} && printf old >${out}/f`);
    const content = "x".repeat(200_000);
    await assert.rejects(copy({ dest: `${out}/f`, content }), /\/f: .*No space left/);
    await assert.rejects(
      copy({ src: "./", dest: out }, { project: scratch({ f: content }) }),
      /Could not write/,
    );
    assert.equal(await run(sh`ls -A ${out}; cat ${out}/f`), "f\nold");
  });

  it("overwrite a bind mount only with unsafe_writes", async () => {
    const out = scratch({ real: "a\n", mounted: "" });
    await run(sh`mount --bind ${out}/real ${out}/mounted`);
    await assert.rejects(lineinfile({ path: `${out}/mounted`, line: "b" }), /busy/);
    await lineinfile({ path: `${out}/mounted`, line: "b", unsafe_writes: true });
    assert.equal(read(out, "real"), "a\nb\n");
  });

  it("keep a file's access control list", async () => {
    const out = scratch({ f: "old", g: "old" });
    const acls = shell("chmod 600 f g; setfacl -m u:nobody:r f g; getfacl f g", out);
    await copy({ dest: `${out}/f`, content: "new" });
    await copy({ src: "./", dest: out }, { project: scratch({ g: "new" }) });
    assert.equal(shell("getfacl f g", out), acls);
  });
});

describe("file modules without root", () => {
  const { copy, stat, unarchive } = modulesOn(shellHost(AS_NOBODY));

  it("replace a read-only file, but not one whose owner they cannot keep", async () => {
    const out = nobodysFolder({ mine: "old", theirs: "old" });
    shell("chmod 444 mine; chown 0 theirs", out);
    await converge(copy, { dest: `${out}/mine`, content: "new" }, out);
    await assert.rejects(copy({ dest: `${out}/theirs`, content: "new" }), /theirs.*not permitted/);
    assert.deepEqual(
      [snapshot(out), statSync(`${out}/theirs`).uid],
      [{ mine: "444 new", theirs: "644 old" }, 0],
    );
  });

  it("do not take a path that they cannot see for a missing one", async () => {
    const out = nobodysFolder({ "shut/d/f": "" });
    shell("chmod 0 shut", out);
    await assert.rejects(stat({ path: `${out}/shut/d/f` }), /shut: Permission denied/);
  });

  it("unpack read-only directories", async () => {
    const [from, dest] = [nobodysFolder({ "d/e/f": "" }), nobodysFolder()];
    shell("chmod 555 d/e d; tar -cf a.tar d", from);
    await converge(unarchive, { src: `${from}/a.tar`, dest, remote_src: true }, dest);
    assert.deepEqual(snapshot(dest), { d: "555/", "d/e": "555/", "d/e/f": "644 " });
  });
});

describe("the programs that file modules start", () => {
  const host = shellHost();

  /** The `execve` calls of a task's scripts. */
  async function programsOf(name, args) {
    const log = `${scratch()}/log`;
    const traced = {
      run(script, options) {
        const file = `${scratch({ script: script.source })}/script`;
        return host.run(
          sh`strace -Afzqq -s 999 -e trace=execve -e signal=none -o ${log} sh ${file}`,
          options,
        );
      },
    };
    await modulesOn(traced)[name](args);
    return read(log)
      .split("\n")
      .filter((line) => /execve\(/.test(line) && !line.includes('["sh", '));
  }

  it("are never given a file's contents, and number one when nothing changes", async () => {
    const out = scratch({ f: "old secret\n" });
    for (const [name, args] of [
      ["copy", { dest: `${out}/f`, content: "new secret\n", mode: "0600", owner: "root" }],
      ["lineinfile", { path: `${out}/f`, line: "added secret" }],
      ["file", { path: `${out}/d`, state: "directory", mode: "0700" }],
    ]) {
      assert.doesNotMatch((await programsOf(name, args)).join("\n"), /secret/);
      assert.equal((await programsOf(name, args)).length, 1);
    }
  });
});
