import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, it } from "mocha";
import { commandModules } from "../../../../engine/modules/commands/index.ts";
import { quote } from "../../../../engine/transport/script.ts";
import { runModule } from "../../../support/modules.ts";
import { fc } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";
import { awkward } from "../../../support/awkward.ts";
import { hostWithPath, SHELLS } from "./shells.ts";

for (const [kind, path] of Object.entries(SHELLS)) {
  describe(`command modules on ${kind}`, () => {
    const host = hostWithPath(path);
    const run = (name, args, options?) =>
      runModule(
        host,
        commandModules.find((module) => module.name === name),
        args,
        options,
      );

    it("runs a program in one round trip, with nothing special but quotes and ~", async () => {
      const result = await run("command", { cmd: `echo a > b | c; * $HOME "two  words" ~/x a~` });
      assert.equal(result.stdout, `a > b | c; * $HOME two  words ${process.env.HOME}/x a~`);
      assert.deepEqual([result.rc, result.changed, result.failed, result.roundTrips], [0, true, false, 1]);
      assert.match(result.delta, /^0:00:\d\d\.\d{6}$/);
    });

    it("passes any arguments unharmed", async () => {
      const word = fc.string({ unit: fc.constantFrom(..." \n\\'\"$`*~-=é;".split("")) });
      const property = fc.asyncProperty(fc.array(word, { minLength: 1 }), async (words) => {
        const argv = ["printf", "%s\\0", ...words];
        const { stdout } = await run("command", { argv, expand_argument_vars: false });
        assert.deepEqual(stdout.split("\0").slice(0, -1), words);
      });
      await fc.assert(property, { numRuns: 40 });
    });

    it("passes awkward folders, scripts and input unharmed", async () => {
      const property = fc.asyncProperty(awkward, awkward, async (name, value) => {
        const project = scratch({ [`-${name}/-${name}`]: 'printf %s "$1" "$PWD"' });
        const chdir = `${project}/-${name}`;
        const fed = await run("shell", { cmd: "cat", stdin: value, strip_empty_ends: false, chdir });
        assert.equal(fed.stdout, `${value}\n`);
        assert.equal((await run("raw", { cmd: `printf %s ${quote(value)}` })).stdout, value);
        const cmd = `${quote(`-${name}/-${name}`)} ${quote(value)}`;
        assert.equal((await run("script", { cmd, chdir }, { project })).stdout, value + chdir);
        assert.equal((await run("command", { cmd: "true", chdir, creates: `-${name}` })).changed, false);
      });
      await fc.assert(property, { numRuns: 8 });
    });

    it("tells a program that cannot start from one that fails", async () => {
      const folder = scratch({ plain: "" });
      const expected = {
        "no-such-program": 2,
        cd: 2,
        _k_alone: 2,
        "-c": 2,
        "./none": 2,
        "./plain": 13,
        "/": 13,
      };
      for (const [program, rc] of Object.entries(expected)) {
        const result = await run("command", { argv: [program, "true"], chdir: folder });
        assert.deepEqual([program, result.rc, result.failed, result.changed], [program, rc, true, false]);
      }
      const failed = await run("command", { cmd: "sh -c 'echo no >&2; exit 127'" });
      assert.deepEqual([failed.rc, failed.failed, failed.changed, failed.stderr], [127, true, true, "no"]);
    });

    it("runs nothing if it cannot enter the folder", async () => {
      const marker = `${scratch()}/marker`;
      const args = { cmd: `touch ${marker}`, chdir: "/no/such/folder" };
      assert.match((await run("shell", args)).msg, /Could not change to the folder '\/no\/such\/folder'/);
      await assert.rejects(run("command", { ...args, creates: "x" }), /Could not change to the folder/);
      assert.ok(!existsSync(marker));
    });

    it("takes creates and removes as globs, and as nothing else", async () => {
      const chdir = scratch({ "a b$x.1": "", "-n": "" });
      const runs = { "a b$x.*": false, "a*.[0-9]": false, "-?": false, "a*.[!1]": true, "$(touch y)*": true };
      for (const [pattern, changed] of Object.entries(runs)) {
        const created = await run("command", { cmd: "true", chdir, creates: pattern });
        assert.deepEqual(
          [pattern, created.changed, created.rc, created.roundTrips],
          [pattern, changed, 0, changed ? 2 : 1],
        );
        assert.equal((await run("shell", { cmd: "true", chdir, removes: pattern })).changed, !changed);
      }
      assert.equal(readdirSync(chdir).length, 2);
    });

    it("predicts in check mode only from creates and removes", async () => {
      const chdir = scratch();
      const plain = await run("shell", { cmd: "touch x", chdir }, { check: true });
      assert.deepEqual([plain.skipped, plain.changed, plain.stdout, plain.roundTrips], [true, false, "", 0]);
      const guarded = await run("command", { cmd: "touch x", chdir, creates: "x" }, { check: true });
      assert.deepEqual([guarded.skipped, guarded.changed], [undefined, true]);
      assert.deepEqual(readdirSync(chdir), []);
    });

    it("feeds stdin, and trims output only as asked", async () => {
      const args = { cmd: "cat", stdin: " a\n\nb " };
      assert.deepEqual((await run("command", args)).stdout_lines, [" a", "", "b "]);
      assert.equal((await run("command", { ...args, strip_empty_ends: false })).stdout, " a\n\nb \n");
      const exact = { ...args, strip_empty_ends: false, stdin_add_newline: false };
      assert.equal((await run("shell", exact)).stdout, " a\n\nb ");
      assert.equal((await run("raw", { cmd: "echo a" })).stdout, "a\n");
    });

    it("keeps shell code out of arguments and of children's variables", async () => {
      const { stdout } = await run("shell", { cmd: ": s3cret; cat /proc/$$/cmdline; env" });
      assert.match(stdout, /^\/bin\/sh\0/);
      assert.doesNotMatch(stdout, /s3cret/);
    });

    it("runs shell code in a process and a shell of its own", async () => {
      assert.equal((await run("shell", { cmd: "kill -9 $$" })).rc, 137);
      const { stdout } = await run("shell", { cmd: "a=(x y); echo ${a[1]}", executable: "/bin/bash" });
      assert.equal(stdout, "y");
    });

    it("runs a script with its interpreter, and leaves nothing behind", async () => {
      const project = scratch({
        "my args.sh": '#!/bin/sh -e\nprintf "<%s>" "$@" >out; echo "$0"; false; echo unreached',
        bare: "echo bare",
      });
      const args = { cmd: `'my args.sh' one "two words"`, chdir: project, creates: "out" };
      const first = await run("script", args, { project });
      assert.deepEqual([first.rc, first.failed, first.stdout_lines.length], [1, true, 1]);
      assert.equal(readFileSync(`${project}/out`, "utf8"), "<one><two words>");
      assert.ok(!existsSync(first.stdout.replace("/my args.sh\n", "")));
      assert.equal((await run("script", args, { project })).skipped, true);

      const bare = await run("script", { cmd: "bare" }, { project });
      assert.deepEqual([bare.stdout, bare.roundTrips], ["bare\n", 1]);
      assert.equal((await run("script", { cmd: "bare", executable: "head -c 2" }, { project })).stdout, "ec");
    });
  });
}
