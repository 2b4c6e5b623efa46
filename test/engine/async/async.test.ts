import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { inBackground } from "../../../engine/async/modules.ts";
import { asyncStatus } from "../../../engine/async/status.ts";
import { command } from "../../../engine/modules/commands/command.ts";
import { script } from "../../../engine/modules/commands/script.ts";
import { shell } from "../../../engine/modules/commands/shell.ts";
import { waitFor } from "../../lab/commands.ts";
import { awkward } from "../../support/awkward.ts";
import { runModule } from "../../support/modules.ts";
import { loadProblems, playOf, runTasks } from "../../support/playbook.ts";
import { fc } from "../../support/properties.ts";
import { scratch } from "../../support/scratch.ts";
import { startSshd } from "../../support/sshd.ts";
import { hostWithPath, SHELLS } from "../modules/commands/shells.ts";

const resultsOf = ({ events }) =>
  events.filter(({ type }) => type === "task_finished").map(({ result }) => result);

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

for (const [name, path] of Object.entries(SHELLS)) {
  describe(`an async job under ${name}`, () => {
    const host = hostWithPath(path);
    function jobs(folderName = "jobs") {
      const folder = scratch({ "run.sh": 'printf %s "$1"' });
      const options = { variables: { ansible_async_dir: join(folder, folderName) }, project: folder };
      const status = (jid, mode) => runModule(host, asyncStatus, { jid, mode }, options);
      return {
        folder,
        status,
        run: (module, args, poll = 1, limit = 20) =>
          runModule(host, inBackground(module, { limit, poll }), args, options),
        finished: async ({ ansible_job_id }) => {
          await waitFor("the job's end", async () => (await status(ansible_job_id)).finished, 20);
          return status(ansible_job_id);
        },
      };
    }

    it("gives the result that the command gives without async, and leaves nothing", async () => {
      const { folder, run } = jobs();
      const essence = ({ rc, stdout, stderr, failed, changed, msg, cmd }) => ({
        rc,
        stdout,
        stderr,
        failed,
        changed,
        msg,
        cmd,
      });
      for (const [module, args] of [
        [
          shell,
          {
            cmd: "echo a >&2; echo b >/dev/stderr; umask; printf 'x\\0y\\n\\n'; exit 3",
            strip_empty_ends: false,
          },
        ],
        [shell, { cmd: "trap 'echo caught' INT; kill -INT $$; wc -c", stdin: "x".repeat(100_000) }],
        [command, { cmd: "no-such-program" }],
        [command, { cmd: "false", creates: "/" }],
      ])
        assert.deepEqual(essence(await run(module, args)), essence(await runModule(host, module, args)));
      assert.deepEqual(readdirSync(join(folder, "jobs")), []);
    });

    it("passes any text unharmed", () =>
      fc.assert(
        fc.asyncProperty(awkward, async (text) => {
          const { run, finished } = jobs(text);
          const args = {
            argv: ["sh", "-c", 'printf %s "$1" >&2; cat', "-", text],
            stdin: text,
            stdin_add_newline: false,
            strip_empty_ends: false,
          };
          const { stdout, stderr, cmd } = await finished(await run(command, args, 0));
          assert.deepEqual([stdout, stderr, cmd], [text, text, args.argv]);
          assert.equal(
            (await run(script, { cmd: `run.sh '${text.replaceAll("'", `'\\''`)}'` })).stdout,
            text,
          );
        }),
        { numRuns: 4 },
      ));

    it("is private, can be asked about, and is removed on request", async () => {
      const { folder, run, status, finished } = jobs();
      const job = await run(
        shell,
        {
          cmd: `touch ${folder}/began; until [ -e ${folder}/go ]; do sleep 0.02; done; cat`,
          stdin: "secret",
        },
        0,
      );
      await waitFor("the job's start", () => existsSync(join(folder, "began")), 20);
      assert.deepEqual(
        [job.changed, job.finished, (await status(job.ansible_job_id)).finished],
        [true, false, false],
      );
      assert.deepEqual(
        [join(folder, "jobs"), job.results_file].map((each) => statSync(each).mode & 0o777),
        [0o700, 0o700],
      );
      assert.ok(!["script", "stdin"].some((file) => existsSync(join(job.results_file, file))));
      writeFileSync(join(folder, "go"), "");
      const { stdout, changed, rc } = await finished(job);
      assert.deepEqual([stdout, changed, rc], ["secret", true, 0]);
      assert.equal((await status(job.ansible_job_id, "cleanup")).erased, job.results_file);
      for (const jid of [job.ansible_job_id, ".."])
        assert.equal((await status(jid, "cleanup")).msg, "could not find job");
    });

    it("is stopped at its limit with all that it started", async () => {
      const { failed, msg, stdout } = await jobs().run(
        shell,
        { cmd: "sleep 600 & echo $!; sleep 600" },
        1,
        1,
      );
      assert.deepEqual([failed, msg], [true, "async task did not complete within the requested time - 1s"]);
      assert.ok(Number(stdout) > 0 && !isRunning(stdout));
    });

    it("neither waits for nor ends a daemon that it started", async () => {
      const { stdout } = await jobs().run(shell, { cmd: "sleep 600 & echo $!" });
      assert.ok(isRunning(stdout));
      process.kill(Number(stdout));
    });

    if (name !== "dash") return;

    it("is killed if it ignores TERM", async () => {
      const { run, finished } = jobs();
      const { rc, msg, stdout } = await finished(
        await run(shell, { cmd: "trap '' TERM; echo $$; sleep 600" }, 0, 1),
      );
      assert.deepEqual([rc, msg, isRunning(stdout)], [137, "Timeout exceeded", false]);
    });

    it("is stopped at its limit even after a cleanup", async () => {
      const { folder, run, status } = jobs();
      const job = await run(
        shell,
        { cmd: `sleep 0.3; echo $$ >${folder}/new; mv ${folder}/new ${folder}/pid; exec sleep 600` },
        0,
        2,
      );
      await waitFor("the job's start", () => existsSync(join(folder, "pid")), 20);
      await status(job.ansible_job_id, "cleanup");
      const pid = Number(readFileSync(join(folder, "pid"), "utf8"));
      await waitFor("the job's end", () => !isRunning(pid), 20);
      assert.equal(existsSync(job.results_file), false);
    });

    it("fails if its supervisor has gone, and refuses another format", async () => {
      const { run, status, finished } = jobs();
      const job = await run(command, { cmd: "sleep 600" }, 0);
      const read = (file) => readFileSync(join(job.results_file, file), "utf8");
      await waitFor("the job's start", () => !existsSync(join(job.results_file, "script")), 20);
      for (const leader of ["supervisor", "session"]) process.kill(-Number(read(leader)), "SIGKILL");
      assert.match((await finished(job)).msg, /ended without a result/);
      writeFileSync(join(job.results_file, "record"), read("record").replace('"format":1', '"format":12'));
      await assert.rejects(status(job.ansible_job_id), /not in format 1/);
    });
  });
}

describe("async in a playbook", () => {
  const keywords = 'vars: {ansible_async_dir: "{{ out }}/jobs"}';

  it("runs other modules, and waits at the end for those left running", async () => {
    const run = await runTasks(
      `- {copy: {content: text, dest: "{{ out }}/a"}, async: 20, diff: true}
- {wait_for: {path: "{{ out }}/b", sleep: 0.05}, async: 20, poll: 0, register: waiting}
- async_status: {jid: "{{ waiting.ansible_job_id }}"}
- {shell: 'echo $job$limit >{{ out }}/b', async: 20, environment: {job: a, limit: b}}
- {async_status: {jid: "{{ waiting.ansible_job_id }}"}, register: r, until: r is finished, delay: 0.05, retries: 400}
- {wait_for: {timeout: 600}, async: 1, ignore_errors: true}
- {file: {path: "{{ out }}/c", state: touch}, async: 20, poll: 0}`,
      { keywords },
    );
    const [copied, , early, , waited, late] = resultsOf(run);
    assert.deepEqual(
      [copied.changed, early.finished, waited.finished, waited.failed],
      [true, false, true, false],
    );
    assert.equal(run.events.find(({ diffs }) => diffs).diffs[0].after, "text");
    assert.match(late.msg, /did not complete/);
    assert.deepEqual(
      ["a", "b", "c"].map((file) => readFileSync(join(run.folder, file), "utf8")),
      ["text", "ab\n", ""],
    );
  });

  it("starts no job in check mode, and refuses modules that do no work on the host", async () => {
    const { folder, recap } = await runTasks("- {command: 'true', async: 5, poll: 0}", {
      keywords,
      check: true,
    });
    assert.deepEqual([recap.h1.skipped, existsSync(join(folder, "jobs"))], [1, false]);
    assert.match(
      loadProblems(playOf("- {pause: {seconds: 1}, async: 5}")).join(),
      /^site.yml:5:\d+ pause cannot run with 'async'/,
    );
  });

  describe("over SSH", () => {
    let sshd;
    before(async () => (sshd = await startSshd({ users: { app: {} } })));
    after(() => sshd.stop());
    const overSsh = (tasks) =>
      runTasks(tasks, { files: { hosts: JSON.stringify({ all: { hosts: { h1: sshd.variables } } }) } });

    it("outlives its connection, and is its user's own", async () => {
      const run =
        await overSsh(`- shell: 'p=$$; until grep -q ^sshd /proc/$p/comm; do p=$(cut -d" " -f4 /proc/$p/stat); done; echo $p'
  register: session
- {shell: "kill -KILL {{ session.stdout }}; sleep 0.3; echo survived", async: 20}
- {shell: "sleep 0.3; id -un", async: 20, poll: 0, become: true, become_user: app}
- {command: "true", async: 20, become: true, become_user: app, vars: {ansible_async_dir: /tmp}}`);
      const [, survivor, left, refused] = resultsOf(run);
      assert.equal(survivor.stdout, "survived");
      assert.equal(sshd.log().match(/Accepted publickey/g).length, 2);
      assert.match(left.results_file, /home\/app\/\.keelson_async\/j/);
      assert.equal(refused.stderr, "/tmp belongs to another user");
      const later = await overSsh(`- async_status: {jid: ${left.ansible_job_id}}
  become: true
  become_user: app
  register: r
  until: r.finished
  delay: 0.05
  retries: 400`);
      assert.equal(resultsOf(later)[0].stdout, "app");
    });
  });
});
