import { setTimeout as sleep } from "node:timers/promises";
import { at, KeelsonError, UndefinedError } from "../errors.ts";
import { asList } from "../lookups/lists.ts";
import { loopOptions } from "../lookups/loop.ts";
import type { Include, Loop, Task } from "../playbook/model.ts";
import type { Scope } from "../scope.ts";
import { isList, kindOf, toText, type Value, type ValueMap } from "../values.ts";
import { evaluate, type Layer } from "../variables/deferred.ts";
import { settle } from "../variables/lazy.ts";
import type { Learnt } from "../variables/store.ts";
import type { TaskInfo } from "./events.ts";
import type { HostRun } from "./host-run.ts";
import { failureOf, reportOf, statusOf, type Outcome } from "./outcome.ts";
import { displayName } from "./play-run.ts";

/** One host's go at a step, or at one item of its loop. */
export interface Turn {
  readonly info: TaskInfo;
  readonly host: HostRun;
  /** Keeps what a module learnt, for the step's hosts or else for `delegate`, unless the step fails in the end. */
  readonly learn: (learnt: Learnt, delegate?: string) => void;
  readonly scope: Scope;
  /** The loop's variables. */
  readonly item: Layer | undefined;
}

export type Perform = (turn: Turn) => Promise<Outcome>;
type Step = Task | Include;

function skipUnlessDue({ context }: Step, scope: Scope): Outcome | undefined {
  const unmet = context.when.find((condition) => !condition.holds(scope));
  const reason = { skip_reason: "Conditional result was False", false_condition: unmet?.source };
  return unmet && { result: { changed: false, failed: false, skipped: true, ...reason } };
}

/** Turns whatever `work` throws into a failure, and adds what the step's settings say about failures and output. */
async function guarded(
  step: Step,
  host: HostRun,
  item: Layer | undefined,
  work: (scope: Scope) => Promise<Outcome>,
): Promise<Outcome> {
  const { settings } = step.context;
  const { signal } = host.play.run;
  // Until no_log has been read, a failure must assume that it is on.
  let secret = Boolean(settings.source("no_log"));
  try {
    const scope = host.scope(step, item);
    const outcome = await work(scope).catch(failureOf);
    signal.throwIfAborted();
    const status = statusOf(outcome.result);
    if (status === "skipped") return { ...outcome, secret };
    secret = settings.get("no_log", scope) ?? false;
    return {
      ...outcome,
      secret,
      notify: [settings.get("notify", scope) ?? []].flat(),
      ignoresErrors: status === "failed" && settings.get("ignore_errors", scope),
      ignoresUnreachable: status === "unreachable" && settings.get("ignore_unreachable", scope),
    };
  } catch (error) {
    signal.throwIfAborted();
    return { ...failureOf(error), secret };
  }
}

function itemsOf({ source, lookup, position }: Loop, action: string, scope: Scope): readonly Value[] {
  const value = evaluate(source, scope);
  if (lookup !== undefined)
    return at(position, () => scope.lookup(lookup, asList(value), loopOptions(lookup, action))).map(settle);
  if (isList(value)) return value;
  throw new KeelsonError(`'loop' needs a list, not ${kindOf(value)}`, { position });
}

const loopFacts = (items: readonly Value[], index: number, withAllItems: boolean): ValueMap => ({
  index: index + 1,
  index0: index,
  revindex: items.length - index,
  revindex0: items.length - index - 1,
  first: index === 0,
  last: index === items.length - 1,
  length: items.length,
  previtem: items[index - 1],
  nextitem: items[index + 1],
  allitems: withAllItems ? items : undefined,
});

/** The variables of each item, which are also added to its result. */
function itemVariables(
  { action, context: { settings } }: Step,
  loop: Loop,
  scope: Scope,
): Record<string, Value>[] {
  const items = itemsOf(loop, action, scope);
  const name = settings.get("loop_var", scope) ?? "item";
  const indexName = settings.get("index_var", scope);
  const extended = settings.get("extended", scope);
  const withAllItems = settings.get("extended_allitems", scope) ?? true;
  return items.map((item, index) => ({
    [name]: item,
    ansible_loop_var: name,
    ...(indexName && { [indexName]: index, ansible_index_var: indexName }),
    ...(extended && { ansible_loop: loopFacts(items, index, withAllItems) }),
  }));
}

function combine(outcomes: readonly Outcome[]): Outcome {
  const results = outcomes.map(({ result }) => result);
  const having = (status: string) => outcomes.filter(({ result }) => statusOf(result) === status);
  const [failures, lost] = [having("failed"), having("unreachable")];
  const skipped = having("skipped").length === outcomes.length;
  const msg =
    failures.length + lost.length > 0
      ? "One or more items failed"
      : `All items ${skipped ? "skipped" : "completed"}`;
  const changed = results.some((result) => result["changed"]);
  return {
    result: {
      changed,
      failed: failures.length > 0,
      skipped,
      ...(lost.length > 0 && { unreachable: true }),
      msg,
      results,
    },
    notify: outcomes.flatMap(({ notify = [] }) => notify),
    ignoresErrors: failures.every(({ ignoresErrors }) => ignoresErrors),
    ignoresUnreachable: lost.every(({ ignoresUnreachable }) => ignoresUnreachable),
    secret: outcomes.some(({ secret }) => secret),
    looped: outcomes.length > 0,
  };
}

/** Runs a step for one host: once, or once for each item, where its conditions hold. */
export async function runTurns(
  step: Step,
  info: TaskInfo,
  host: HostRun,
  learn: Turn["learn"],
  perform: Perform,
) {
  const { run } = host.play;
  const { loop, context } = step;
  const takeTurn = async (scope: Scope, item?: Layer) =>
    skipUnlessDue(step, scope) ?? (await perform({ info, host, learn, scope, item }));
  if (!loop) return guarded(step, host, undefined, takeTurn);

  let items: Record<string, Value>[] | undefined;
  let pauseSeconds = 0;
  const unstarted = await guarded(step, host, undefined, async (scope) => {
    try {
      pauseSeconds = context.settings.get("pause", scope) ?? 0;
      items = itemVariables(step, loop, scope);
      return combine([]);
    } catch (error) {
      // `when: list is defined` guards a loop over that list.
      return (error instanceof UndefinedError && skipsWithoutItem(step, scope)) || failureOf(error);
    }
  });
  if (!items) return unstarted;

  const outcomes: Outcome[] = [];
  for (const variables of items) {
    if (outcomes.length > 0 && pauseSeconds > 0)
      await sleep(pauseSeconds * 1000, undefined, { signal: run.signal });
    const item = new Map(Object.entries(variables));
    let breaks = false;
    const turn = await guarded(step, host, item, async (scope) => {
      const outcome = await takeTurn(scope, item);
      breaks =
        loop.breakWhen.length > 0 &&
        loop.breakWhen.every((condition) => condition.holds(host.scope(step, item)));
      return outcome;
    });
    const outcome = { ...turn, result: { ...turn.result, ...variables } };
    outcomes.push(outcome);
    // A label is how users keep an item's secrets out of the output, so even a broken one hides the item.
    const source = loop.label ?? variables[toText(variables["ansible_loop_var"] ?? "")];
    const number = `#${outcomes.length}`;
    const label = turn.secret ? number : displayName(source, number, () => host.scope(step, item));
    run.emit({ type: "item_finished", task: info, host: host.name, label, ...reportOf(turn) });
    if (breaks || (turn.result["unreachable"] && !outcome.ignoresUnreachable)) break;
  }
  return combine(outcomes);
}

function skipsWithoutItem(step: Step, scope: Scope): Outcome | undefined {
  try {
    return skipUnlessDue(step, scope);
  } catch (error) {
    if (error instanceof UndefinedError) return undefined;
    throw error;
  }
}
