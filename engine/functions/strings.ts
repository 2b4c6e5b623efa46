// Python's string operations that both filters and methods offer.
import { KeelsonError } from "../errors.ts";
import { limitCharacters } from "./limits.ts";

export const capitalize = (text: string): string =>
  text.toLowerCase().replace(/^./su, (first) => first.toUpperCase());

export function strip(text: string, unwanted: string | null, sides: "start" | "end" | "both"): string {
  if (unwanted === null)
    return sides === "both" ? text.trim() : sides === "start" ? text.trimStart() : text.trimEnd();
  const characters = Array.from(text);
  const wanted = (character: string) => !unwanted.includes(character);
  const first = characters.findIndex(wanted);
  if (first < 0) return "";
  const end = sides === "start" ? undefined : characters.findLastIndex(wanted) + 1;
  return characters.slice(sides === "end" ? 0 : first, end).join("");
}

/** Without a separator, splits at runs of white space. A negative `limit` is none. */
export function split(text: string, separator: string | null, limit: number): string[] {
  if (separator === "") throw new KeelsonError("The separator cannot be empty");
  if (separator === null) {
    const words = Array.from(text.matchAll(/\S+/g));
    const remainder = words[limit];
    const parts = words.map(([word]) => word);
    return remainder ? [...parts.slice(0, limit), text.slice(remainder.index)] : parts;
  }
  const parts = text.split(separator);
  if (limit < 0 || limit >= parts.length) return parts;
  return [...parts.slice(0, limit), parts.slice(limit).join(separator)];
}

export function replace(text: string, old: string, replacement: string, count: number): string {
  if (old !== "") return join(split(text, old, count), replacement);
  const gaps = ["", ...Array.from(text), ""];
  const end = count < 0 ? gaps.length : count + 1;
  return join(gaps.slice(0, end), replacement) + gaps.slice(end).join("");
}

export function join(parts: readonly string[], separator: string): string {
  limitCharacters(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

export function splitLines(text: string): string[] {
  const lines = text.split(/\r\n|[\n\r\v\f\x85\u2028\u2029]/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

export const isLower = (text: string): boolean => text === text.toLowerCase() && text !== text.toUpperCase();
export const isUpper = (text: string): boolean => text === text.toUpperCase() && text !== text.toLowerCase();
