import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "mocha";
import { waitFor } from "../lab/commands.ts";
import { KEELSON, keelson, start } from "../support/cli.ts";
import { localHosts, playOf } from "../support/playbook.ts";
import { scratch } from "../support/scratch.ts";
import { freePort } from "../support/sshd.ts";

const ARGS = ["run", "-i", "hosts", "site.yml"];
const project = (tasks, files = {}) =>
  scratch({ "site.yml": playOf(tasks), hosts: localHosts("h1", "h2"), ...files });
const run = (tasks, flags = [], files = {}) => keelson([...ARGS, ...flags], { cwd: project(tasks, files) });

describe("keelson run", () => {
  it("prints plain lines and Ansible's recap in a pipe", async () => {
    const { status, stdout } = await run("- name: Say it\n  debug: {msg: hello}\n- command: 'true'", [
      "-l",
      "h2",
    ]);
    assert.equal(status, 0);
    assert.equal(
      stdout.replace(/Finished in .*/, "Finished"),
      `
PLAY [all]

TASK [Say it]
ok: [h2]
    hello

TASK [command]
changed: [h2]

PLAY RECAP
h2                         : ok=2    changed=1    unreachable=0    failed=0    skipped=0    rescued=0    ignored=0

Finished
`,
    );
  });

  it("names a failure's host, task, place, command and output, with control characters defused", async () => {
    const { status, stdout } = await run(
      `- name: Break\n  shell: printf '\\033[2Jout'; echo err >&2; exit 3`,
      ["-l", "h1"],
    );
    assert.equal(status, 2);
    for (const part of [
      "TASK [Break]\nfailed: [h1]",
      "command: printf",
      "exit status: 3",
      "stdout: \\x1b[2Jout",
      "stderr: err",
      "at: site.yml:5:5",
    ]) {
      assert.ok(stdout.includes(part), `${part} in ${stdout}`);
    }
  });

  it("exits with 4 when a host is unreachable, and finishes the others", async () => {
    const hosts = `${localHosts("h1")}[down]\nh2 ansible_connection=ssh ansible_host=127.0.0.1 ansible_port=${await freePort()} ansible_ssh_common_args='-F none'`;
    const { status, stdout } = await run("- ping:\n- ping:", [], { hosts });
    assert.equal(status, 4);
    assert.match(stdout, /^h1 +: ok=2 .*\nh2 +: ok=0 +changed=0 +unreachable=1/m);
  });

  it("touches no host when a later task is wrong, and shows the line", async () => {
    const cwd = project("- command: touch ran\n- cpy: {}");
    const { status, stderr } = await keelson(ARGS, { cwd });
    assert.equal(status, 4);
    assert.equal(
      stderr,
      "error: There is no module or task keyword 'cpy'\n  site.yml:6:5\n  6 |   - cpy: {}\n    |     ^\n  Did you mean 'copy'?\n",
    );
    assert.ok(!existsSync(join(cwd, "ran")));
  });

  it("exits with 1 for a missing playbook or inventory, and 2 for a wrong flag", async () => {
    const outcomes = await Promise.all(
      [
        ["run", "add_nod"],
        [...ARGS, "-i", "nope"],
        [...ARGS, "--frks"],
      ].map((args) => keelson(args, { cwd: project("- ping:") })),
    );
    assert.deepEqual(
      outcomes.map(({ status }) => status),
      [1, 1, 2],
    );
    assert.match(outcomes[0].stderr, /Did you mean 'add_node'/);
  });

  it("prints one event a line with --output json", async () => {
    const { stdout } = await run("- ping:\n  loop: [a]", ["--output", "json", "-l", "h1"]);
    const events = stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.deepEqual(
      events.map(({ type }) => type),
      ["play_started", "task_started", "item_finished", "task_finished", "run_finished"],
    );
    assert.deepEqual(
      [events[2].result.ping, events[4].outcome, events[4].recap.h1.ok],
      ["pong", "succeeded", 1],
    );
  });

  it("takes extra variables as key=value, JSON and files, the last winning", async () => {
    const flags = ["-l", "@limit", "-e", "a=1.30 b='x y' c=old", "-e", '{"c": [1]}', "-e", "@more.yml"];
    const { stdout } = await run("- debug: {msg: '{{ a }}|{{ b }}|{{ c }}|{{ d }}'}", flags, {
      "more.yml": "d: '{{ a }}'",
      limit: "h2\r\n",
    });
    assert.match(stdout, /TASK \[debug\]\nok: \[h2\]\n {4}1\.30\|x y\|\[1\]\|1\.30\n\n/);
  });

  it("reads both passwords from a pipe, and masks them", async () => {
    const cwd = project("- debug: {msg: first-pw second-pw}");
    const { stdout } = await keelson([...ARGS, "-kK"], { cwd, input: "first-pw\nsecond-pw\n" });
    assert.match(stdout, /^ +\*{8} \*{8}$/m);
  });

  it("does not show a faulty line that holds a password", async () => {
    const { stderr } = await run("- ping:", [], { hosts: "h ansible_password=hunter two" });
    assert.match(stderr, /hosts:1:1/);
    assert.doesNotMatch(stderr, /hunter|two/);
  });

  it("shows a diff and changes nothing with --check --diff", async () => {
    const cwd = project("- copy: {dest: '{{ playbook_dir }}/a', content: \"new\\n\"}", { a: "old\n" });
    const { stdout } = await keelson([...ARGS, "-CD"], { cwd });
    assert.match(stdout, /-old\n +\+new/);
    assert.equal(readFileSync(join(cwd, "a"), "utf8"), "old\n");
  });

  it("lists hosts, tasks and tags, and checks syntax, without running", async () => {
    const cwd = project(
      "- name: First\n  command: touch ran\n  tags: [b, a]\n- name: Second\n  ping:\n  tags: c",
    );
    const listing = await keelson(
      [...ARGS, "--list-hosts", "--list-tasks", "--list-tags", "--skip-tags", "c"],
      { cwd },
    );
    assert.match(
      listing.stdout,
      /hosts \(2\):\n +h1\n +h2\n +tasks:\n +First\tTAGS: \[a, b\]\n +TASK TAGS: \[a, b\]\n$/,
    );
    assert.equal((await keelson([...ARGS, "--syntax-check"], { cwd })).status, 0);
    assert.ok(!existsSync(join(cwd, "ran")));
  });

  it("stops its commands on Ctrl-C, prints the recap and exits with 99", async () => {
    const cwd = project(
      "- ping:\n- shell: sleep 600 & echo $! >{{ playbook_dir }}/pid; wait\n  ignore_errors: true\n- command: touch {{ playbook_dir }}/ran",
    );
    const { child, done } = start([process.execPath, KEELSON, ...ARGS, "-l", "h1"], { cwd });
    const pid = () => existsSync(join(cwd, "pid")) && readFileSync(join(cwd, "pid"), "utf8").trim();
    await waitFor("the command to start", pid, 20);
    child.kill("SIGINT");
    const { status, stdout } = await done;
    assert.equal(status, 99);
    assert.match(stdout, /h1 +: ok=1 [^]*Interrupted after/);
    await waitFor("the command to end", () => !existsSync(`/proc/${pid()}/cwd`), 5);
    assert.ok(!existsSync(join(cwd, "ran")));
  });

  it("finishes the run when its output is closed", async () => {
    const cwd = project("- command: sleep 0.2\n- command: touch {{ playbook_dir }}/ran");
    const { child, done } = start([process.execPath, KEELSON, ...ARGS], { cwd });
    child.stdout.destroy();
    assert.equal((await done).status, 0);
    assert.ok(existsSync(join(cwd, "ran")));
  });
});
