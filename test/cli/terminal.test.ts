import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, before, describe, it } from "mocha";
import { waitFor } from "../lab/commands.ts";
import { KEELSON } from "../support/cli.ts";
import { ensurePackages } from "../support/packages.ts";
import { localHosts, playOf } from "../support/playbook.ts";
import { scratch } from "../support/scratch.ts";

describe("keelson run in a terminal", () => {
  let folder;
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", join(folder, "tmux"), ...args], {
      encoding: "utf8",
    });
  const screen = () => tmux("capture-pane", "-p").trim();
  const shows = (pattern) => waitFor(`${pattern} on the screen`, () => pattern.test(screen()), 20);

  function open(tasks, flags = "") {
    folder = scratch({ "site.yml": playOf(tasks), hosts: localHosts("h[1:5]") });
    const command = `'${process.execPath}' '${KEELSON}' run -i hosts site.yml ${flags}; echo "exit $?"; sleep 60`;
    tmux("new-session", "-d", "-x", "80", "-y", "40", "-c", folder, "sh", "-c", `trap : INT; ${command}`);
  }

  before(() => ensurePackages({ tmux: "tmux" }));
  afterEach(() => tmux("kill-server"));

  it("shows who is still at work, then a line a task, with equal failures told once", async () => {
    open(`- name: Wait
  shell: until [ -e {{ playbook_dir }}/go ] || [ {{ inventory_hostname }} != h2 ]; do sleep 0.05; done
- name: Never
  ping:
  when: false
- name: Break
  fail: {msg: It broke}
  when: inventory_hostname != 'h5'`);
    await shows(/Wait {2}4 changed, waiting for h2/);
    writeFileSync(join(folder, "go"), "");
    await shows(/exit 2/);
    assert.match(
      screen(),
      /^all {2}5 hosts\n● Wait {2}5 changed.*\n✗ Break {2}4 failed, h5 skipped\n {4}h1, h2, h3 and 1 more:\n {6}It broke\n {6}at: site.yml:10:5\n\nPLAY RECAP\nh1 : ok=1 /,
    );
  });

  it("hides a password as it is typed and in the output", async () => {
    open("- debug: {msg: it is s3cr3t}", "-K -l h1");
    await shows(/BECOME password:/);
    tmux("send-keys", "s3cr3t", "Enter");
    await shows(/exit 0/);
    assert.match(screen(), /^BECOME password:\n[^]*h1: it is \*+\n/);
  });

  it("asks at a pause, withdraws the question at its timeout, and leaves at Ctrl-C", async () => {
    open(`- {pause: {prompt: Nobody}, timeout: 0.2, ignore_errors: true}
- {pause: {prompt: Colour}, register: r}
- {debug: {msg: "It is {{ r.user_input }}"}, run_once: true}
- pause:`);
    await shows(/Colour:/);
    tmux("send-keys", "blue", "Enter");
    await shows(/It is blue[^]*Press Enter/);
    tmux("send-keys", "C-c");
    await shows(/exit 99/);
  });

  it("goes on past a built-in's question only at a whole yes", async () => {
    open(`- {kube_confirm: {question: "First?"}, run_once: true}
- {kube_confirm: {question: "Second?"}, run_once: true}
- debug: {msg: too far}`);
    await shows(/First\? Type yes/);
    tmux("send-keys", "yes", "Enter");
    await shows(/Second\? Type yes/);
    tmux("send-keys", "y", "Enter");
    await shows(/The answer was not yes[^]*exit 2/);
    assert.doesNotMatch(screen(), /too far/);
  });

  it("leaves at Ctrl-C, at a question or in a task", async () => {
    for (const [flags, sign] of [
      ["-K", /password:/],
      ["", /waiting for/],
    ]) {
      if (flags === "") tmux("kill-server");
      open("- command: sleep 600", flags);
      await shows(sign);
      tmux("send-keys", "C-c");
      await shows(/exit 99/);
    }
    assert.match(screen(), /stopped on h1, h2, h3 and 2 more/);
  });
});
