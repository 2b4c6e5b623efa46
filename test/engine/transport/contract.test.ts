import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { after, before, beforeEach, describe, it } from "mocha";
import { KeelsonError, UnreachableError } from "../../../engine/errors.ts";
import { Script, sh } from "../../../engine/transport/script.ts";
import { INLINE_LIMIT } from "../../../engine/transport/shell/protocol.ts";
import { ensurePackages } from "../../support/packages.ts";
import { fc } from "../../support/properties.ts";
import { startSshd } from "../../support/sshd.ts";
import { begin, eventually, isolate, isRunning, output, run, sharedFolder, target } from "./support.ts";

const NOISE = "echo Welcome; printf 'no line break'; sh -c 'echo warning >&2'\n";
const PASSWORD = "it's $ecret \\ é";

function sshdWithPath(fill) {
  const folder = sharedFolder();
  return startSshd({ config: `SetEnv PATH=${folder}${fill(folder)}` });
}

const SETUPS = {
  local: {},
  "local, through sudo": { become: { user: "nobody" } },
  "ssh, with dash": { start: () => startSshd() },
  "ssh, with bash as sh": {
    start: () => sshdWithPath((folder) => (symlinkSync("/bin/bash", `${folder}/sh`), ":/usr/bin:/bin")),
  },
  "ssh, with only BusyBox": {
    start: () => sshdWithPath((folder) => (execFileSync("busybox", ["--install", "-s", folder]), "")),
  },
  "ssh, with a noisy tcsh, a sudo password and one session a connection": {
    start: () =>
      startSshd({
        config: "MaxSessions 1",
        users: { ann: { shell: "/usr/bin/tcsh", password: PASSWORD, files: { ".cshrc": NOISE } } },
        sudoers: "ann ALL=(ALL) ALL",
      }),
    variables: { ansible_user: "ann" },
    become: { user: "root", password: PASSWORD },
  },
  "the system's ssh, with a sudo password and one session a connection": {
    start: () =>
      startSshd({
        config: "MaxSessions 1\nKexAlgorithms curve25519-sha256",
        users: { ann: { password: PASSWORD } },
        sudoers: "ann ALL=(ALL) ALL",
      }),
    variables: { ansible_connection: "openssh", ansible_user: "ann" },
    become: { user: "root", password: PASSWORD },
  },
};

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

for (const [name, { start, variables, become }] of Object.entries(SETUPS)) {
  describe(`a host: ${name}`, () => {
    const connect = isolate();
    let sshd, connections, where, host, folder, warnings;
    before(async function () {
      this.timeout(300_000);
      ensurePackages({ busybox: "busybox", tcsh: "tcsh", sudo: "sudo" });
      sshd = await start?.();
      where = target({ ...(sshd?.variables ?? { ansible_connection: "local" }), ...variables });
    });
    after(() => sshd?.stop());
    beforeEach(() => {
      warnings = [];
      connections = connect({ warn: (message) => warnings.push(message) });
      host = connections.host(where, become);
      folder = sharedFolder();
    });

    it("returns the status and both outputs, and nothing of the login's", async () => {
      const script = "printf out; printf err >/dev/stderr; exit 7";
      assert.deepEqual(await run(host, script), { status: 7, stdout: "out", stderr: "err" });
      assert.deepEqual(await run(host, "cat"), { status: 0, stdout: "", stderr: "" });
      assert.equal(await output(host, "id -un"), become?.user ?? "root");
      assert.match(await output(host, "echo :$PATH:"), /:\/usr\/sbin:/);
    });

    it("keeps one shell, whose state no script can change", async () => {
      const state = 'echo $$ "$PWD" "$x" $(umask) $-';
      const before = await output(host, state);
      for (const script of [
        "cd /; x=1; umask 777; set -eux",
        "exec >&- 2>&- <&-",
        "if",
        "'",
        ")",
        "-x",
        "exec true",
        "cat <<E",
        "a \\",
      ]) {
        await run(host, script);
        assert.equal(await output(host, state), before, script);
      }
    });

    it("carries any bytes both ways", async () => {
      const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
      const edges = [0, INLINE_LIMIT, INLINE_LIMIT + 1].map((size) => [new Uint8Array(size).fill(39)]);
      const examples = [[everyByte], [Buffer.from("-n %s\\c\n\n")], ...edges];
      const property = fc.asyncProperty(
        fc.uint8Array({ maxLength: 2 * INLINE_LIMIT, size: "max" }),
        async (bytes) => {
          const stdin = Buffer.from(bytes);
          const result = await host.run(sh`cat >${folder}/f; cat ${folder}/f; cat ${folder}/f >&2`, {
            stdin,
          });
          assert.deepEqual(result, { status: 0, stdout: stdin, stderr: stdin });
        },
      );
      await fc.assert(property, { numRuns: 20, examples });
    });

    it("passes any text as a word or in the environment", async () => {
      const unit = fc.oneof(
        fc.constantFrom(..."'\"\\$`\n %!-\x01\x7f".split("")),
        fc.string({ unit: "grapheme", maxLength: 1 }),
      );
      const property = fc.asyncProperty(fc.string({ unit }), async (text) => {
        const { stdout } = await host.run(sh`printf %s ${text} "$VALUE"`, { env: { VALUE: text } });
        assert.equal(stdout.toString(), text + text);
      });
      await fc.assert(property);
      await assert.rejects(run(host, ":", { env: { "a;b": "" } }), /"a;b" cannot be the name/);
      await assert.rejects(run(host, ":", { env: { A: "\0" } }), /NUL/);
    });

    it("keeps secrets out of process arguments and of the shell's own messages", async () => {
      const secret = randomBytes(8).toString("hex");
      const options = { stdin: secret, env: { SECRET: secret } };
      const seen = await output(host, "cat /proc/[0-9]*/cmdline", options);
      assert.ok(seen.includes("cat") && !seen.includes(secret) && !seen.includes(PASSWORD));
      const killed = await run(host, "read pid _ </proc/self/stat; kill -9 $pid", options);
      assert.deepEqual(killed, { status: 137, stdout: "", stderr: "" });
    });

    it("gives each of many concurrent calls its own result", async () => {
      const numbers = [...Array(20).keys()].map(String);
      const results = numbers.map((number) => output(host, `sleep 0.01; echo ${number}`));
      assert.deepEqual(await Promise.all(results), numbers);
    });

    it("streams an upload, and never runs what a script leaves unread", async () => {
      const bytes = randomBytes(5_000_000);
      const stdin = {
        size: bytes.length,
        open: () => Readable.from([bytes.subarray(0, 70_000), bytes.subarray(70_000)]),
      };
      assert.equal(await output(host, "sha256sum", { stdin }), `${sha256(bytes)}  -`);
      assert.equal((await run(host, "exit 3", { stdin: `touch ${folder}/ran\n`.repeat(20_000) })).status, 3);
      assert.equal(await output(host, `ls ${folder}`), "");
    });

    it("keeps what a script prints before it reads an upload", async () => {
      const stdin = "x".repeat(100_000);
      for (let round = 0; round < 5; round++) {
        const printed = output(host, "echo early; wc -c", { stdin });
        // While we are busy, the go-ahead for the upload and the script's first line arrive together.
        setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30));
        assert.equal(await printed, "early\n100000");
      }
    });

    it("stops the script when an upload is short, long or unreadable", async () => {
      const chunks = (count) => Readable.from(Array(count).fill(Buffer.alloc(50_000)));
      const sources = [
        [() => chunks(1), /Expected 100000 bytes to send, but found 50000/],
        [() => chunks(3), /but found more/],
        [
          () =>
            new Readable({
              read() {
                this.destroy(new Error("bad disk"));
              },
            }),
          /bad disk/,
        ],
      ];
      for (const [open, message] of sources) {
        await assert.rejects(
          run(host, `cat >/dev/null; touch ${folder}/done`, { stdin: { size: 100_000, open } }),
          message,
        );
        assert.equal(await output(host, `ls ${folder}`), "");
      }
    });

    it("holds a download back while its destination is full", async () => {
      let [size, release] = [0, undefined];
      const stdout = new Writable({
        write(chunk, _, next) {
          size += chunk.length;
          if (release) next();
          else release = next;
        },
      });
      const done = run(host, `dd if=/dev/zero bs=1048576 count=16; touch ${folder}/done`, { stdout });
      await eventually(() => release);
      await sleep(150);
      assert.ok(!existsSync(`${folder}/done`) && stdout.writableLength < 5 * 2 ** 20);
      release();
      assert.equal((await done).stdout, "");
      await eventually(() => size === 16 * 2 ** 20);
      assert.ok(stdout.writable);
    });

    it("stops the script when its destination fails", async () => {
      const stdout = new Writable({ write: (_chunk, _, next) => next(new Error("disk full")) });
      await assert.rejects(run(host, "cat /dev/zero", { stdout }), /disk full/);
      assert.equal(await output(host, "echo next"), "next");
    });

    for (const prefix of ["", "setsid "]) {
      it(`neither waits for, hears nor kills a daemon (${prefix}sh &)`, async () => {
        writeFileSync(
          `${folder}/daemon`,
          `cd ${folder}; until [ -e go ]; do sleep 0.01; done
          for i in 1 2 3 4 5; do echo late; echo late >&2; sleep 0.01; done; touch spoke
          until [ -e closed ]; do sleep 0.01; done
          for i in 1 2 3 4 5; do echo later; sleep 0.01; done; touch survived`,
        );
        assert.equal(
          await output(host, `${prefix}sh ${folder}/daemon & echo started`, { foreign: true }),
          "started",
        );
        const next = await run(host, `cd ${folder}; touch go; until [ -e spoke ]; do sleep 0.01; done`);
        assert.deepEqual(next, { status: 0, stdout: "", stderr: "" });
        await connections.close();
        writeFileSync(`${folder}/closed`, "");
        await eventually(() => existsSync(`${folder}/survived`));
      });
    }

    it("aborts a script and all that it started, but no daemon", async () => {
      const earlier = await output(host, "sleep 60 >/dev/null 2>&1 & echo $!", { foreign: true });
      const controller = new AbortController();
      const script = `trap 'echo bye; touch ${folder}/cleaned' EXIT
        detached=$(setsid sh -c 'echo $$; exec sleep 60 >&2' &)
        orphan=$(sleep 60 >&2 & echo $!)
        timeout 60 sleep 60 & echo $detached $orphan $!; wait`;
      const { line, done } = await begin(host, script, { signal: controller.signal, foreign: true });
      const [detached, ...children] = line.split(" ");
      controller.abort(new Error("enough"));
      await assert.rejects(done, /enough/);
      const running = [earlier, detached, ...children].filter(isRunning);
      for (const pid of running) process.kill(Number(pid));
      assert.deepEqual(running, [earlier, detached]);
      assert.ok(existsSync(`${folder}/cleaned`));
      assert.deepEqual(warnings, []);
      assert.equal(await output(host, "echo next"), "next");
    });

    it("gives up a queued script without running it or disturbing the one before", async () => {
      const first = await begin(host, `echo in; until [ -e ${folder}/go ]; do sleep 0.01; done`);
      const controller = new AbortController();
      const second = run(host, `touch ${folder}/ran`, { signal: controller.signal });
      controller.abort(new Error("never mind"));
      await assert.rejects(second, /never mind/);
      writeFileSync(`${folder}/go`, "");
      assert.equal((await first.done).status, 0);
      assert.equal(await output(host, `ls ${folder}`), "go");
    });

    it("reports a killed shell, and starts another without repeating the script", async () => {
      await assert.rejects(run(host, `echo once >>${folder}/log; kill -9 $$`), UnreachableError);
      assert.equal(await output(host, `cat ${folder}/log`), "once");
    });

    it("stops a running script on reset, and logs in again", async () => {
      const { line, done } = await begin(host, "sleep 60 & echo $!; wait");
      await connections.reset(where);
      await assert.rejects(done, UnreachableError);
      assert.ok(!isRunning(line));
      assert.equal(await output(host, "echo again"), "again");
    });

    if (name !== "ssh, with dash") return;

    it("kills a script that ignores TERM", async () => {
      const controller = new AbortController();
      const { line, done } = await begin(host, "trap '' TERM; sleep 60 & echo $!; wait", {
        signal: controller.signal,
      });
      controller.abort();
      await assert.rejects(done, { name: "AbortError" });
      assert.ok(!isRunning(line));
    });

    it("stops a script whose output passes the limit", async () => {
      const error = await host.run(Script.raw("cat /dev/zero")).catch((error) => error);
      assert.ok(error instanceof KeelsonError);
      assert.match(error.message, /more than 256 MiB to stdout/);
    });
  });
}
