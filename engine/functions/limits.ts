import { KeelsonError } from "../errors.ts";

export const MAX_NESTING = 100;
export const MAX_TOKENS = 2_000;
export const MAX_ITEMS = 1_000_000;
export const MAX_CHARACTERS = 50_000_000;

/** Call before building a list of `count` items. */
export function limitItems(count: number): number {
  if (count > MAX_ITEMS) throw new KeelsonError(`The list would have more than ${MAX_ITEMS} items`);
  return count;
}

/** Call before building a text of `count` characters. */
export function limitCharacters(count: number): number {
  if (count > MAX_CHARACTERS) throw new KeelsonError(`The text would exceed ${MAX_CHARACTERS} characters`);
  return count;
}

/** Beyond 2^53 a whole number would silently be rounded. */
export function exactly(whole: number): number {
  if (!Number.isSafeInteger(whole)) throw new KeelsonError("The number is too large to hold exactly");
  return whole + 0;
}

const MAX_CACHED = 50_000;

/** Remembers results by their source. It starts afresh when full, since a controller lives for months. */
export function cached<Result>(compute: (source: string) => Result): (source: string) => Result {
  const results = new Map<string, Result>();
  return (source) => {
    let result = results.get(source);
    if (result === undefined) {
      if (results.size >= MAX_CACHED) results.clear();
      results.set(source, (result = compute(source)));
    }
    return result;
  };
}
