import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, before, describe, it } from "mocha";
import { ensurePackages } from "../../support/packages.ts";
import { scratch } from "../../support/scratch.ts";
import { startSshd } from "../../support/sshd.ts";
import { messagesOf, resultsOf, runOver } from "./playbooks.ts";
import { sharedFolder } from "./support.ts";

const NOISE = "echo Welcome; printf 'no line break'; sh -c 'printf warning >&2'\n";
const PASSWORD = "it's $ecret";
const BYTES = randomBytes(100_000);

const LOGINS = {
  bash: { shell: "/bin/bash", password: PASSWORD, files: { ".bashrc": NOISE } },
  tcsh: { shell: "/usr/bin/tcsh", password: PASSWORD, files: { ".cshrc": NOISE } },
  fish: { shell: "/usr/bin/fish", password: PASSWORD },
};

const tasksFor = (folder) => `
- copy: {src: bytes, dest: ${folder}/bytes}
- template: {src: greeting, dest: ${folder}/greeting}
- unarchive: {src: archive.tgz, dest: ${folder}}
- fetch: {src: ${folder}/bytes, dest: "{{out}}/fetched", flat: true}
- script: show.sh ${folder}/greeting ${folder}/packed
- shell: printf out; printf err >&2`;

describe("odd hosts", () => {
  let sshd, files;
  before(async function () {
    this.timeout(300_000);
    ensurePackages({ tcsh: "tcsh", fish: "fish" });
    const fishConfig = sharedFolder();
    writeFileSync(`${fishConfig}/config.fish`, NOISE);
    sshd = await startSshd({
      users: LOGINS,
      sudoers: "bash,tcsh,fish ALL=(ALL) ALL",
      setup: `mount --rbind ${tmpdir()} ${tmpdir()}; mount -o remount,bind,noexec ${tmpdir()}
        mount --bind ${fishConfig} /etc/fish`,
    });
    files = {
      bytes: BYTES,
      greeting: "Hello, {{inventory_hostname}}. ",
      "archive.tgz": execFileSync("tar", ["-cz", "-C", scratch({ packed: "Unpacked." }), "packed"]),
      "show.sh": '#!/bin/sh\ncat "$@"',
    };
  });
  after(() => sshd.stop());

  const openSsh = (program, ...args) =>
    spawnSync(
      program,
      [
        "-F",
        "none",
        "-i",
        sshd.key,
        `-oUserKnownHostsFile=${sshd.knownHosts}`,
        `-oPort=${sshd.port}`,
        ...args,
      ],
      { encoding: "utf8" },
    );

  async function givesTheUsualResults(variables) {
    const finished = await runOver({ ...sshd.variables, ...variables }, tasksFor(sharedFolder()), { files });
    assert.deepEqual(messagesOf(finished), []);
    assert.deepEqual(readFileSync(`${finished.folder}/fetched`), BYTES);
    assert.deepEqual(
      resultsOf(finished)
        .slice(-2)
        .map(({ stdout, stderr }) => [stdout, stderr]),
      [
        ["Hello, node1. Unpacked.", ""],
        ["out", "err"],
      ],
    );
  }

  it("/tmp is noexec and there is no SFTP subsystem: copy, template, unarchive, fetch and script work", async () => {
    const program = `${sharedFolder()}/true`;
    assert.equal(openSsh("ssh", "root@127.0.0.1", `cp /bin/true ${program} && ${program}`).status, 126);
    assert.match(openSsh("sftp", "root@127.0.0.1").stderr, /subsystem request failed/);
    await givesTheUsualResults({});
  });

  for (const ansible_user of Object.keys(LOGINS)) {
    it(`the login shell is ${ansible_user}, and its scripts print on both streams: same results`, async () => {
      const { stdout, stderr } = openSsh("ssh", `${ansible_user}@127.0.0.1`, "true");
      assert.ok(stdout.includes("Welcome") && stderr.includes("warning"));
      await givesTheUsualResults({ ansible_user });
      await givesTheUsualResults({
        ansible_user,
        ansible_become: true,
        ansible_become_user: "#0",
        ansible_become_password: PASSWORD,
      });
    });
  }
});
