import assert from "node:assert/strict";
import { cpSync, lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { controlModules } from "../../engine/modules/control/index.ts";
import { KEELSON } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { startSshd } from "../support/sshd.ts";
import { CASES, recapIn, runCase } from "./case.ts";

const RUN = [process.execPath, KEELSON, "run"];
const HOSTLESS = ["include_tasks", "include_role", "validate_argument_spec", "pause"].concat(
  controlModules.map(({ name }) => name),
);

async function runLocally(folder) {
  const run = await runCase(folder, RUN);
  return { ...run, recap: recapIn(run.stdout) };
}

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

async function runOverSsh(folder, sshd) {
  const { ansible_host, ...others } = sshd.variables;
  // Under this name it leaves the cases' own ansible_host alone.
  const vars = { ...others, ansible_ssh_host: ansible_host };
  const inventory = join(scratch({ "ssh.json": JSON.stringify({ all: { vars } }) }), "ssh.json");
  const countLogins = () => sshd.log().split("Accepted publickey").length;
  const before = countLogins();
  const run = await runCase(copyForSsh(folder), [...RUN, "-i", inventory, "--output", "json"]);
  const events = run.stdout.split("\n").filter(Boolean).map(JSON.parse);
  const touched = events
    .filter(({ status, looped, task }) => status === "changed" && !looped && !HOSTLESS.includes(task.action))
    .map(({ host, delegate }) => delegate ?? host)
    .filter((host) => !["localhost", "127.0.0.1"].includes(host));
  const recap = events.find(({ type }) => type === "run_finished")?.recap ?? {};
  return { ...run, recap, touched: new Set(touched), logins: countLogins() - before };
}

describe("conformance with Ansible, locally and over SSH", () => {
  let sshd;
  before(async () => (sshd = await startSshd()));
  after(() => sshd.stop());

  for (const name of readdirSync(CASES)) {
    it(name, async () => {
      const folder = join(CASES, name);
      const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));
      const [local, ssh] = await Promise.all([runLocally(folder), runOverSsh(folder, sshd)]);
      const outcomeOf = ({ exit, recap, files }) => ({ exit, recap, files });
      assert.deepEqual(outcomeOf(local), expected, `Locally:\n${local.stdout}${local.stderr}`);
      assert.deepEqual(outcomeOf(ssh), expected, `Over SSH:\n${ssh.stderr}`);
      assert.ok(ssh.logins >= ssh.touched.size, `${ssh.logins} logins for ${[...ssh.touched].join(", ")}`);
    });
  }
});
