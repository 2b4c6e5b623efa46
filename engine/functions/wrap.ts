import { KeelsonError } from "../errors.ts";

/** Fills lines as Python's textwrap does. */
export function wrap(
  line: string,
  width: number,
  breaksLongWords: boolean,
  breaksAtHyphens: boolean,
): string[] {
  if (width < 1) throw new KeelsonError("'wordwrap' needs a width of at least 1");
  const chunks = line
    .split(breaksAtHyphens ? /([ \t]+)|(?<=\p{L}{2}-)(?=\p{L}{2})/u : /([ \t]+)/)
    .filter(Boolean);
  const lines: string[] = [];
  let current: string[] = [];
  const finish = () => {
    const text = current.join("").trimEnd();
    if (text !== "") lines.push(text);
    current = [];
  };
  for (const chunk of chunks) {
    const letters = Array.from(chunk);
    const isBlank = chunk.trim() === "";
    if (!isBlank && breaksLongWords && letters.length > width) {
      for (const letter of letters) {
        if (current.length >= width) finish();
        current.push(letter);
      }
      continue;
    }
    if (current.length + letters.length > width) finish();
    if (!(isBlank && current.length === 0 && lines.length > 0))
      for (const letter of letters) current.push(letter);
  }
  finish();
  return lines;
}
