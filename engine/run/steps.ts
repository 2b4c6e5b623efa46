import { memo } from "../memo.ts";
import {
  leavesOf,
  type Block,
  type Expansion,
  type Include,
  type LeafStep,
  type RoleSteps,
  type Step,
} from "../playbook/model.ts";
import type { Layer } from "../variables/deferred.ts";
import type { Batch } from "./batch.ts";
import { active, despiteFailure, type HostRun } from "./host-run.ts";
import { runLeaf } from "./leaf.ts";
import { applyMeta } from "./meta.ts";
import { performTask } from "./task.ts";

const isSelected = ({ play }: Batch, step: LeafStep) => step.context.inHandler || play.run.selects(step);

async function runBlock(batch: Batch, block: Block, hosts: readonly HostRun[]): Promise<void> {
  // A rescue section that tags have emptied must not swallow the failure.
  const rescuers = leavesOf(block.rescue).some((step) => isSelected(batch, step)) ? 1 : 0;
  for (const host of hosts) host.rescuers += rescuers;
  await runSteps(batch, block.steps, hosts);
  for (const host of hosts) host.rescuers -= rescuers;
  if (rescuers > 0) {
    const failed = hosts.filter(({ state }) => state === "failed");
    for (const host of failed) host.state = "active";
    await runSteps(batch, block.rescue, failed);
  }
  await despiteFailure(hosts, () => runSteps(batch, block.always, hosts));
}

async function runRole(batch: Batch, { use, allowsDuplicates, steps }: RoleSteps, hosts: readonly HostRun[]) {
  const entering = hosts.filter((host) => allowsDuplicates || !host.completedRoles.has(use.identity));
  const tasksBefore = entering.map((host) => host.tasksRun);
  await runSteps(batch, steps, entering);
  for (const [index, host] of entering.entries()) {
    if (host.state === "leaving_role") host.state = "active";
    // A role whose every task was skipped may still run later.
    if (host.tasksRun !== tasksBefore[index]) host.completedRoles.add(use.identity);
  }
}

interface Inclusion {
  readonly expansion: Expansion;
  readonly item: Layer | undefined;
}

async function runInclude(batch: Batch, include: Include, hosts: readonly HostRun[]): Promise<void> {
  const inclusions = new Map<HostRun, Inclusion[]>();
  await runLeaf(batch, include, hosts, ({ host, scope, item }) => {
    const expansion = include.expand(scope);
    memo(inclusions, host, () => []).push({ expansion, item });
    return Promise.resolve({ result: { changed: false, failed: false, include: expansion.source } });
  });
  // Round by round, hosts that include the same thing go through it together.
  for (let round = 0; ; round++) {
    const groups = new Map<Expansion, HostRun[]>();
    for (const host of active(hosts)) {
      const { expansion, item } = inclusions.get(host)?.[round] ?? {};
      if (!expansion) continue;
      memo(groups, expansion, () => []).push(host);
      if (item) host.includeItems = new Map(host.includeItems).set(include.params, item);
      if (round > 0) batch.play.run.count(host.name, "ok");
    }
    if (groups.size === 0) return;
    for (const [{ steps, exports }, members] of groups) {
      batch.play.adopt(exports);
      await runSteps(batch, steps, members);
    }
  }
}

async function runLeafStep(batch: Batch, step: LeafStep, hosts: readonly HostRun[]): Promise<void> {
  if (step.kind === "task")
    return runLeaf(batch, step, hosts, (turn) => performTask(step.choose?.(turn.scope) ?? step, turn));
  if (step.kind === "include") return runInclude(batch, step, hosts);
  const toFlush = await applyMeta(batch, step, hosts);
  return flushHandlers(batch, toFlush);
}

/** Takes the active ones among `hosts` through `steps`, each step finishing everywhere before the next starts. */
export async function runSteps(
  batch: Batch,
  steps: readonly Step[],
  hosts: readonly HostRun[],
): Promise<void> {
  const { run } = batch.play;
  for (const step of steps) {
    run.signal.throwIfAborted();
    const remaining = active(hosts);
    if (remaining.length === 0) return;
    if (step.kind === "block") await runBlock(batch, step, remaining);
    else if (step.kind === "role") await runRole(batch, step, remaining);
    else if (isSelected(batch, step)) await runLeafStep(batch, step, remaining);
  }
}

/** Runs a handler for each name under which it was notified, with the include items of that moment. */
async function runHandler(batch: Batch, handler: LeafStep, hosts: readonly HostRun[]): Promise<void> {
  const calls = hosts.map((host) => ({
    host,
    now: host.includeItems,
    due: [...(host.notified.get(handler)?.values() ?? [])],
  }));
  for (const host of hosts) host.notified.delete(handler);
  for (let waiting = calls; waiting.length > 0; waiting = waiting.filter(({ due }) => due.length > 0)) {
    for (const { host, now, due } of waiting) host.includeItems = due.shift() ?? now;
    await runSteps(
      batch,
      [handler],
      waiting.map(({ host }) => host),
    );
  }
  for (const { host, now } of calls) host.includeItems = now;
}

/**
 * Runs the notified handlers in the order of their definition, each at most once for a host.
 * One that a later handler notifies waits for the next flush, or gets another pass if this is the last.
 */
export async function flushHandlers(batch: Batch, hosts: readonly HostRun[], isLast = false): Promise<void> {
  const done = new Map<LeafStep, Set<HostRun>>();
  for (let again = hosts.some((host) => host.notified.size > 0); again;) {
    again = false;
    for (const handler of batch.play.handlers) {
      const served = memo(done, handler, () => new Set());
      const waiting = active(hosts).filter((host) => !served.has(host) && host.notified.has(handler));
      if (waiting.length === 0) continue;
      for (const host of waiting) served.add(host);
      await runHandler(batch, handler, waiting);
      // Not even force_handlers goes on after a handler that failed.
      for (const host of waiting) if (host.state === "failed" && host.rescuers === 0) host.notified.clear();
      again = isLast;
    }
  }
}
