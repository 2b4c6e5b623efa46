import { didYouMean, KeelsonError } from "../errors.ts";
import { allLeavesOf, leavesOf, type LeafStep, type Play } from "../playbook/model.ts";
import { wildcardMatcher } from "../wildcard.ts";
import type { RunOptions } from "./options.ts";

function matchesTags(tags: readonly string[], only: readonly string[], skip: readonly string[]): boolean {
  const has = (tag: string) => tags.includes(tag);
  const covers = (tag: string) =>
    has(tag) ||
    tag === "all" ||
    (tag === "tagged" && tags.length > 0) ||
    (tag === "untagged" && tags.length === 0);
  const wanted = has("always") || only.some(has) || (!has("never") && only.some(covers));
  const skipped = skip.some((tag) => (tag === "all" ? !has("always") : covers(tag)));
  return wanted && !skipped;
}

export const qualifiedTitle = ({ title, context: { role } }: LeafStep): string =>
  role ? `${role.name} : ${title}` : title;

function stepsBefore(pattern: string, plays: readonly Play[]): LeafStep[] {
  const steps = plays.flatMap((play) => leavesOf(play.sections.flat()));
  const matches = wildcardMatcher(pattern);
  const start = steps.findIndex((step) =>
    [step.title, qualifiedTitle(step)].some((title) => title === pattern || matches(title)),
  );
  if (start >= 0) return steps.slice(0, start);
  const hint =
    didYouMean(
      pattern,
      steps.map(({ title }) => title),
    ) ?? "--list-tasks shows the names.";
  throw new KeelsonError(`No task is called '${pattern}'`, { hint });
}

const SPECIAL_TAGS = ["all", "always", "never", "tagged", "untagged"];

type Complain = (message: string, hint: string) => void;

/** Complains of the tags that look misspelt. One that is like none is left alone: scripts pass such. */
function checkTags(given: readonly string[], plays: readonly Play[], complain: Complain): void {
  const steps = given.length > 0 ? plays.map(allLeavesOf) : [];
  if (steps.includes(undefined)) return;
  const known = new Set([...SPECIAL_TAGS, ...steps.flat().flatMap((step) => step?.context.tags ?? [])]);
  for (const tag of given) {
    const hint = known.has(tag) ? undefined : didYouMean(tag, known);
    if (hint) complain(`No task has the tag '${tag}'`, hint);
  }
}

/** Whether --tags, --skip-tags and --start-at-task leave a step in the run. */
export function stepSelector(
  plays: readonly Play[],
  { tags = [], skipTags = [], startAtTask }: RunOptions,
  warn: Complain,
) {
  checkTags(tags, plays, warn);
  // A misspelt `--skip-tags reboot` would reboot.
  checkTags(skipTags, plays, (message, hint) => {
    throw new KeelsonError(message, { hint });
  });
  const dropped = new Set(startAtTask === undefined ? [] : stepsBefore(startAtTask, plays));
  const only = tags.length > 0 ? tags : ["all"];
  return (step: LeafStep): boolean => !dropped.has(step) && matchesTags(step.context.tags, only, skipTags);
}
