import { isList, isMap, own, type ValueMap } from "../../values.ts";
import { test } from "../definition.ts";
import { map } from "../parameters.ts";
import { hasKey, truthy } from "../semantics.ts";

const says = (result: ValueMap, key: string): boolean => truthy(own(result, key) ?? false);

/** A result that is not of an async task counts as both started and finished. */
const reached = (result: ValueMap, stage: string): boolean => !hasKey(result, stage) || says(result, stage);

function changed(result: ValueMap): boolean {
  const items = own(result, "results");
  if (hasKey(result, "changed") || !isList(items)) return says(result, "changed");
  return items.some((item) => isMap(item) && says(item, "changed"));
}

const outcome = (
  name: string,
  meaning: string,
  sample: string,
  run: (result: ValueMap) => boolean,
  ...aliases: string[]
) =>
  test({
    name,
    aliases,
    summary: `Whether a registered task ${meaning}.`,
    example: [`{${sample}} is ${name}`, true],
    parameters: [map("result")],
    run,
  });

export const RESULTS = [
  outcome("failed", "failed", "'failed': true", (result) => says(result, "failed"), "failure"),
  outcome(
    "succeeded",
    "did not fail",
    "'rc': 0",
    (result) => !says(result, "failed"),
    "success",
    "successful",
  ),
  outcome("changed", "changed something", "'changed': true", changed, "change"),
  outcome("skipped", "was skipped", "'skipped': true", (result) => says(result, "skipped"), "skip"),
  outcome("unreachable", "could not reach its host", "'unreachable': true", (result) =>
    says(result, "unreachable"),
  ),
  outcome("reachable", "reached its host", "'rc': 0", (result) => !says(result, "unreachable")),
  outcome("timedout", "ran out of time", "'timedout': {'period': 5}", (result) => says(result, "timedout")),
  outcome("started", "has started in the background", "'started': true", (result) =>
    reached(result, "started"),
  ),
  outcome("finished", "has finished in the background", "'finished': true", (result) =>
    reached(result, "finished"),
  ),
];
