import PQueue from "p-queue";
import { at, KeelsonError } from "../errors.ts";
import { Batch } from "./batch.ts";
import { allOf } from "./concurrency.ts";
import { active, despiteFailure, HostRun } from "./host-run.ts";
import type { PlayRun } from "./play-run.ts";
import { flushHandlers, runSteps } from "./steps.ts";

/** A number of hosts, or a percentage of `total` that comes to at least one. Zero and less mean all. */
export function hostCount(size: number | string, total: number): number {
  const [, number, percent] = /^(-?\d+(?:\.\d+)?)(%?)$/.exec(String(size).trim()) ?? [];
  if (number === undefined) throw new KeelsonError(`'${size}' is neither a number of hosts nor a percentage`);
  if (percent) return Math.max(1, Math.floor((Number(number) * total) / 100));
  return Number(number) >= 1 ? Math.floor(Number(number)) : total;
}

/** Cuts `hosts` into batches. The last size repeats. */
export function batchesOf<Host>(hosts: readonly Host[], sizes: readonly (number | string)[]): Host[][] {
  const batches: Host[][] = [];
  for (let start = 0; start < hosts.length;) {
    const size = hostCount(sizes[batches.length] ?? sizes.at(-1) ?? 0, hosts.length);
    batches.push(hosts.slice(start, (start += size)));
  }
  return batches;
}

/** Takes `hosts` through the whole play in lockstep. */
async function runSections(batch: Batch, hosts: readonly HostRun[]): Promise<void> {
  const { play, run, scope } = batch.play;
  const forcesHandlers = play.settings.get("force_handlers", scope) ?? run.options.forceHandlers;
  if (play.settings.get("gather_facts", scope) ?? true) await runSteps(batch, [play.gatherFacts], hosts);
  for (const section of play.sections) {
    await runSteps(batch, section, hosts);
    const flush = () => flushHandlers(batch, hosts, section === play.sections.at(-1));
    await (forcesHandlers ? despiteFailure(hosts, flush) : flush());
  }
}

async function runBatch(batch: Batch): Promise<void> {
  if (batch.inLockstep) return runSections(batch, batch.hosts);
  const window = new PQueue({
    concurrency: batch.window ?? (batch.pinsHosts ? batch.play.run.forks.concurrency : Infinity),
  });
  const runHost = async (host: HostRun) => {
    if (batch.haltReason === undefined) await runSections(batch, [host]);
  };
  await allOf(active(batch.hosts).map((host) => window.add(() => runHost(host))));
}

/** Runs a play batch by batch. Returns the reason, if the whole run has to stop. */
export async function runBatches(playRun: PlayRun): Promise<string | undefined> {
  const { run, play, scope, name, hostNames } = playRun;
  const serial = [play.settings.get("serial", scope) ?? []].flat();
  // A window can come from the inventory, which a play's own scope cannot see.
  const first = hostNames.find((host) => !run.lost.has(host));
  const window = first && play.settings.get("window", playRun.scopeOf(first, play.context));
  const batches = at(play.position, () => batchesOf(hostNames, serial));
  if (batches.length === 0) run.emit({ type: "play_started", name, hosts: [] });
  for (const names of batches) {
    const remaining = names.filter((host) => !run.lost.has(host));
    run.emit({ type: "play_started", name, hosts: remaining });
    playRun.batch = remaining.map((host) => new HostRun(host, playRun));
    const width = window === undefined ? undefined : at(play.position, () => hostCount(window, names.length));
    const batch = new Batch(playRun, names.length, width);
    await runBatch(batch);
    if (batch.haltReason !== undefined) return batch.haltReason;
    if (batch.lostCount() === names.length) return "No hosts are left in this batch";
    if (playRun.ended) break;
  }
  return undefined;
}
