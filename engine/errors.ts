import { distance } from "fastest-levenshtein";

/** A place in one of the user's files. Lines and columns count from 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface ErrorDetails {
  readonly position?: Position;
  /** The next step for the user, as a sentence. */
  readonly hint?: string;
  readonly cause?: unknown;
}

/** A problem that the user can act on. Any other exception is a fault in Keelson. */
export class KeelsonError extends Error {
  position: Position | undefined;
  readonly hint: string | undefined;

  constructor(message: string, { position, hint, cause }: ErrorDetails = {}) {
    super(message, { cause });
    this.position = position;
    this.hint = hint;
  }
}

/** A variable, key or index does not exist. `default` and `is defined` catch exactly this. */
export class UndefinedError extends KeelsonError {}

/** The host could not be reached, or the link to it was lost. */
export class UnreachableError extends KeelsonError {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Gives `position` to any error from `work` that has no more exact one. */
export function at<Result>(position: Position, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof KeelsonError) error.position ??= position;
    throw error;
  }
}

/** The edit distance, but two letters that swapped places are one slip. */
export function typoDistance(a: string, b: string): number {
  const apart = distance(a, b);
  return apart === 2 && a.split("").sort().join("") === b.split("").sort().join("") ? 1 : apart;
}

/** "Did you mean ...?" for the candidate nearest to a misspelt name, if one is near enough. */
export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.floor(name.length / 4) + 2;
  for (const candidate of candidates) {
    const apart = typoDistance(name.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && apart < name.length && candidate !== name) {
      [best, bestDistance] = [candidate, apart];
    }
  }
  return best === undefined ? undefined : `Did you mean '${best}'?`;
}
