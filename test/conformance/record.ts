import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { CASES, runCase, withCommand } from "./case.ts";

for (const name of process.argv.slice(2)) {
  const folder = resolve(CASES, name);
  const { outcome, output } = await runCase(folder, withCommand(["ansible-playbook"]));
  process.stdout.write(output);
  if (Object.keys(outcome.recap).length === 0) throw new Error(`ansible-playbook ran no task of ${name}`);
  writeFileSync(join(folder, "expected.json"), `${JSON.stringify(outcome, null, 2)}\n`);
}
