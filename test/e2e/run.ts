// npm run e2e -- [SUITE...] [mocha's flags]
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const suites = readdirSync(import.meta.dirname, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);
const words = process.argv.slice(2);
const firstFlag = words.findIndex((word) => word.startsWith("-"));
const flags = firstFlag < 0 ? [] : words.splice(firstFlag);

const unknown = words.find((word) => !suites.includes(word));
if (unknown) {
  console.error(`There is no suite '${unknown}'. The suites are: ${suites.join(", ")}.`);
  process.exit(2);
}
const files = (words.length > 0 ? words : suites).map((suite) =>
  join(import.meta.dirname, suite, "*.e2e.ts"),
);
process.exitCode =
  spawnSync("npx", ["mocha", "--slow=0", ...files, ...flags], { stdio: "inherit" }).status ?? 1;
