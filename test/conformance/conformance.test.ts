import assert from "node:assert/strict";
import { cpSync, lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { after, before, describe, it } from "mocha";
import { EXIT } from "../../cli/exit-codes.ts";
import { extraVariables } from "../../cli/run/arguments.ts";
import { defineRunFlags } from "../../cli/run/flags.ts";
import { controlModules } from "../../engine/modules/control/index.ts";
import { generalModules } from "../../engine/modules/index.ts";
import { execute } from "../../engine/run/execute.ts";
import { Run } from "../../engine/run/run.ts";
import { KEELSON } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { startSshd } from "../support/sshd.ts";
import { CASES, runCase, withCommand } from "./case.ts";

/** A copy of a case whose hosts use SSH. The implicit localhost stays local. */
function copyForSsh(folder) {
  const copy = scratch();
  cpSync(folder, copy, { recursive: true, verbatimSymlinks: true });
  const paths = readdirSync(copy, { recursive: true }).map((name) => join(copy, name));
  for (const path of paths.filter((other) => lstatSync(other).isFile())) {
    writeFileSync(path, readFileSync(path, "utf8").replace(/(?<=ansible_connection(=|: ))local/g, "ssh"));
  }
  return copy;
}

function inventoryFor({ variables: { ansible_host, ...others } }) {
  // Under this name it leaves the cases' own ansible_host alone.
  const vars = { ...others, ansible_ssh_host: ansible_host };
  return join(scratch({ "ssh.json": JSON.stringify({ all: { vars } }) }), "ssh.json");
}

/** Starting a process costs more than most cases do, so only the local runs go through the CLI. */
const inThisProcess = (sshd) => async (args, folder) => {
  process.chdir(folder);
  const command = defineRunFlags(new Command()).parse(args, { from: "user" });
  const flags = command.opts();
  const events = [];
  const run = new Run({
    ...flags,
    playbooks: command.args,
    inventories: [inventoryFor(sshd), ...flags.inventory],
    extraVars: extraVariables(flags.extraVars),
    library: { modules: generalModules, roleFolders: [], playbookFolders: [] },
    onEvent: (event) => events.push(event),
  });
  const { outcome, recap } = await execute(run);
  return { exit: EXIT[outcome], recap, events };
};

const needsNoShell = (action) => controlModules.some(({ name }) => name === action);

const changedHosts = (events) =>
  new Set(
    events
      .filter(({ status, looped, task }) => status === "changed" && !looped && !needsNoShell(task.action))
      .map(({ host, delegate }) => delegate ?? host)
      .filter((host) => !["localhost", "127.0.0.1"].includes(host)),
  );

describe("conformance with Ansible, locally and over SSH", () => {
  const home = process.cwd();
  let sshd, umask;
  before(async () => {
    umask = process.umask(0o022);
    sshd = await startSshd();
  });
  after(async () => {
    process.chdir(home);
    process.umask(umask);
    await sshd.stop();
  });
  const countLogins = () => sshd.log().split("Accepted publickey").length - 1;

  for (const name of readdirSync(CASES)) {
    it(name, async () => {
      const folder = join(CASES, name);
      const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));
      const earlierLogins = countLogins();
      const [local, ssh] = await Promise.all([
        runCase(folder, withCommand([process.execPath, KEELSON, "run"])),
        runCase(copyForSsh(folder), inThisProcess(sshd)),
      ]);
      assert.deepEqual(local.outcome, expected, `Locally:\n${local.output}`);
      assert.deepEqual(ssh.outcome, expected);
      const [logins, hosts] = [countLogins() - earlierLogins, [...changedHosts(ssh.events)]];
      assert.ok(logins >= hosts.length, `${logins} logins for ${hosts.join(", ")}`);
    });
  }
});
