import { KeelsonError } from "../errors.ts";

/** POSIX shell source. Only `sh` and `Script.raw` make one, so text cannot become code by accident. */
export class Script {
  readonly source: string;

  private constructor(source: string) {
    this.source = source;
  }

  /** Text that is meant to be code, such as the `shell` module's command. */
  static raw(source: string): Script {
    if (source.includes("\0")) throw new KeelsonError("A command or path cannot contain a NUL character");
    return new Script(source);
  }

  static join(scripts: readonly Script[], separator = "\n"): Script {
    return new Script(scripts.map((script) => script.source).join(separator));
  }
}

/** One shell word that stands for exactly `text`. An `=` is quoted so that the word is never an assignment. */
export const quote = (text: string): string =>
  /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

export type ScriptPart = string | number | Script | readonly (string | Script)[];

function sourceOf(part: ScriptPart): string {
  if (part instanceof Script) return part.source;
  return typeof part === "object" ? part.map(sourceOf).join(" ") : quote(String(part));
}

/**
 * Shell source in which each interpolated string is one word, and a list is one word an element.
 * The literal parts follow JavaScript's escapes: write `\\n` for the shell's `\n`, and `\${x}` for its `${x}`.
 */
export const sh = (literals: TemplateStringsArray, ...parts: ScriptPart[]): Script =>
  Script.raw(String.raw({ raw: literals }, ...parts.map(sourceOf)));
