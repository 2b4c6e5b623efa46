import { createHash, randomInt } from "node:crypto";
import { KeelsonError } from "../../errors.ts";
import { kindOf } from "../../values.ts";
import { filter } from "../definition.ts";
import { any, integer, list, optional, text } from "../parameters.ts";
import { itemsOf } from "../semantics.ts";

const SEED = optional(text("seed"));
const MAX_CHOICES = 2 ** 48 - 1;

/** Gives whole numbers below a bound. A seed's numbers end up in users' files, so they must never change. */
export function generator(seed: string | null): (bound: number) => number {
  let draws = 0;
  return (bound) => {
    if (bound < 1 || bound > MAX_CHOICES)
      throw new KeelsonError(`'random' needs from 1 to ${MAX_CHOICES} choices`);
    if (seed === null) return randomInt(bound);
    return Number(
      createHash("sha256").update(`${draws++}:${seed}`).digest().readBigUInt64BE() % BigInt(bound),
    );
  };
}

export const RANDOM = [
  filter({
    name: "random",
    summary: "An item of a list, or a whole number below a bound; the same `seed` gives the same one.",
    example: ["60 | random(seed='node1') < 60", true],
    parameters: [any("end"), integer("start", 0), integer("step", 1), SEED],
    run(end, start, step, seed) {
      const below = generator(seed);
      if (typeof end === "number") return start + step * below(Math.ceil((end - start) / step) || 0);
      const items = itemsOf(end);
      if (!items) throw new KeelsonError(`'random' needs a list or a number, not ${kindOf(end)}`);
      if (start !== 0 || step !== 1) throw new KeelsonError("'start' and 'step' apply only to a number");
      return items[below(items.length)] ?? null;
    },
  }),
  filter({
    name: "shuffle",
    summary: "The items in random order; the same `seed` gives the same order.",
    example: ["[1, 2, 3] | shuffle(seed='node1') | sort", [1, 2, 3]],
    parameters: [list("items"), SEED],
    run(items, seed) {
      const below = generator(seed);
      return items
        .map((item) => ({ item, rank: below(MAX_CHOICES) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item);
    },
  }),
];
