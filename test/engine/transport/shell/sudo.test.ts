import assert from "node:assert/strict";
import { chmodSync, readFileSync, statSync } from "node:fs";
import { after, before, describe, it } from "mocha";
import { KeelsonError, UnreachableError } from "../../../../engine/errors.ts";
import { startSshd } from "../../../support/sshd.ts";
import { messagesOf, runOver } from "../playbooks.ts";
import { isolate, output, run, sharedFolder, target } from "../support.ts";

describe("sudo", () => {
  const connect = isolate();
  let sshd;
  before(async () => {
    sshd = await startSshd({
      config: `Match User bare\nSetEnv PATH=${sharedFolder()}\nMatch all`,
      users: {
        ann: { password: "right" },
        free: {},
        tty: {},
        bare: {},
        loud: { shell: "/bin/bash", files: { ".bashrc": "set -x" } },
        locked: { shell: "/usr/sbin/nologin" },
      },
      sudoers: "ann ALL=(ALL) ALL\nfree,tty,loud ALL=(ALL) NOPASSWD: ALL\nDefaults:tty requiretty",
    });
    for (const user of ["ann", "free"]) chmodSync(`${sshd.folder}/home/${user}`, 0o700);
  });
  after(() => sshd.stop());
  const as = (user, become, options) =>
    connect(options).host(target({ ...sshd.variables, ansible_user: user }), become);

  it("becomes any user, with that user's home", async () => {
    assert.equal(
      await output(as("free", { user: "ann" }), 'echo $(id -un) "$HOME"'),
      `ann ${sshd.folder}/home/ann`,
    );
  });

  it("works with the right password, also from one plain user to one with a nologin shell", async () => {
    const folder = sharedFolder();
    const tasks = `
- copy: {content: text, dest: ${folder}/file, mode: "600", validate: "test -s %s"}
- script: find.sh
- command: find . -maxdepth 0`;
    const variables = {
      ...sshd.variables,
      ansible_user: "ann",
      ansible_become: true,
      ansible_become_user: "locked",
      ansible_become_password: "right",
    };
    const files = { "find.sh": `echo $(id -un) "$PWD" >${folder}/who` };
    assert.deepEqual(messagesOf(await runOver(variables, tasks, { files })), []);
    assert.equal(readFileSync(`${folder}/who`, "utf8"), `locked ${sshd.folder}/home/locked\n`);
    assert.equal(statSync(`${folder}/file`).uid, statSync(`${sshd.folder}/home/locked`).uid);
  });

  it("becomes a user by number, and one without a home", async () => {
    assert.equal(await output(as("free", { user: "#65534" }), 'echo $(id -un) "$PWD"'), "nobody /");
  });

  it("does not take a login shell's trace of the command for its prompt", async () => {
    assert.equal(await output(as("loud", { user: "root", password: "exit" }), "id -un"), "root");
  });

  it("tries a wrong password once for all the scripts that wait", async () => {
    const host = as("ann", { user: "root", password: "wrong" });
    const errors = await Promise.all([1, 2, 3].map(() => run(host, ":").catch((error) => error)));
    assert.equal(new Set(errors).size, 1);
    assert.ok(errors[0] instanceof KeelsonError && !(errors[0] instanceof UnreachableError));
    assert.match(errors[0].message, /sudo to root failed on node1: the password was not accepted/);
  });

  it("masks the password, and keeps it from the shell when sudo does not ask", async () => {
    const masked = [];
    const host = as("free", { user: "root", password: "exit" }, { mask: (secret) => masked.push(secret) });
    assert.equal(await output(host, "id -un"), "root");
    assert.deepEqual(masked, ["exit"]);
  });

  it("is not needed to become oneself", async () => {
    assert.equal(await output(as("ann", { user: "ann" }), "id -un"), "ann");
  });

  for (const [problem, [user, become, message, hint]] of Object.entries({
    "an absent password": [
      "ann",
      { user: "root" },
      /sudo to root failed on node1: .*password is required/,
      /-K/,
    ],
    "a password of two lines": ["ann", { user: "root", password: "right\nid" }, /single line/],
    "Defaults requiretty": ["tty", { user: "root" }, /sudo to root failed .*tty/, /requiretty/],
    "an unknown user": ["free", { user: "a b;$(c)'" }, /unknown user:? a b;\$\(c\)'/],
    "its own absence": ["bare", { user: "root" }, /sudo: not found/, /Install sudo/],
  })) {
    it(`names ${problem}`, async () => {
      const error = await run(as(user, become), ":").catch((error) => error);
      assert.ok(error instanceof KeelsonError && !(error instanceof UnreachableError));
      assert.match(error.message, message);
      if (hint) assert.match(error.hint, hint);
    });
  }

  it("quotes a login that gives no shell", async () => {
    await assert.rejects(
      run(as("locked"), ":"),
      /could not start sh: This account is currently not available/,
    );
  });
});
