import assert from "node:assert/strict";
import { after, before, describe, it } from "mocha";
import { KeelsonError, UnreachableError } from "../../../../engine/errors.ts";
import { startSshd } from "../../../support/sshd.ts";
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
        locked: { shell: "/usr/sbin/nologin" },
      },
      sudoers: "ann ALL=(ALL) ALL\nfree,tty ALL=(ALL) NOPASSWD: ALL\nDefaults:tty requiretty",
    });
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
    "no password": ["ann", { user: "root" }, /sudo to root failed on node1: .*password is required/, /-K/],
    "a wrong password": ["ann", { user: "root", password: "wrong" }, /sudo to root failed .*not accepted/],
    "a password of two lines": ["ann", { user: "root", password: "right\nid" }, /single line/],
    requiretty: ["tty", { user: "root" }, /sudo to root failed .*tty/, /requiretty/],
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
