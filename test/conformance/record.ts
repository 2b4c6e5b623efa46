import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { CASES, recapIn, runCase } from "./case.ts";

for (const name of process.argv.slice(2)) {
  const folder = resolve(CASES, name);
  const { exit, files, stdout, stderr } = await runCase(folder, ["ansible-playbook"]);
  process.stdout.write(stdout + stderr);
  if (![0, 1, 2, 4].includes(exit)) throw new Error(`ansible-playbook ended with status ${exit} on ${name}`);
  const expected = { exit, recap: recapIn(stdout), files };
  writeFileSync(join(folder, "expected.json"), `${JSON.stringify(expected, null, 2)}\n`);
}
