// `npm run bench`. docs/performance.md gives the method.
import { availableParallelism, cpus } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { Lab } from "../lab/lab.ts";
import { Comparison } from "./comparison.ts";
import { pythonLayer } from "./peers.ts";
import { table } from "./report.ts";
import { type Runner, RUNNERS } from "./runners.ts";
import { REFERENCE } from "./workload.ts";

type RunnerName = keyof typeof RUNNERS;
const NAMES = Object.keys(RUNNERS) as RunnerName[];

function count(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

function runnerNames(text: string) {
  const names = text.split(",") as RunnerName[];
  if (names.some((name) => !NAMES.includes(name)))
    throw new InvalidArgumentError(`Choose from ${NAMES.join(", ")}.`);
  return NAMES.filter((name) => names.includes(name));
}

function logged(label: string, seconds: number) {
  console.error(`${label}: ${seconds.toFixed(2)} s`);
  return seconds;
}

async function measure(lab: Lab, runners: Runner[], runs: number) {
  const comparison = new Comparison(lab, REFERENCE);
  const builders = runners.filter((runner) => runner.warmsUp);
  // Something has to converge the hosts.
  if (builders.length === 0) builders.push(RUNNERS.keelson(lab, REFERENCE));
  for (const runner of builders) logged(`${runner.label}, first run`, await comparison.firstRun(runner));

  const results = runners.map((runner) => ({ runner, label: runner.label, seconds: [] as number[] }));
  // Taking turns spreads any drift in the machine's speed over all runners.
  for (let round = 0; round < runs; round++) {
    for (const { runner, seconds } of results) {
      if (round >= (runner.maxRuns ?? runs)) continue;
      seconds.push(logged(runner.label, await comparison.convergedRun(runner)));
    }
  }
  return results;
}

async function bench({ hosts, runs, only }: { hosts: number; runs: number; only: RunnerName[] }) {
  const needsPython = only.includes("ansible") || only.includes("mitogen");
  const lab = await Lab.create("bench", { hosts, layers: needsPython ? [await pythonLayer()] : [] });
  try {
    const runners = await Promise.all(only.map(async (name) => RUNNERS[name](lab, REFERENCE)));
    const results = await measure(lab, runners, runs);
    console.log(`\nReference workload, converged. Hosts: ${hosts}.`);
    console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}.\n`);
    console.log(table(results));
  } finally {
    await lab.destroy();
  }
}

const program = new Command("npm run bench --")
  .description("Times the reference workload on lab hosts, beside Ansible and the plain shell")
  .option("--hosts <count>", "how many hosts", count, 20)
  .option("--runs <count>", "timed runs of each runner; plain Ansible gets one", count, 5)
  .option("--only <runners>", "which runners, separated by commas", runnerNames, NAMES)
  .action(bench);

await program.parseAsync().catch((error: Error) => program.error(error.message));
