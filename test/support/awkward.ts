import { fc } from "./properties.ts";

export const PIECES = [
  " ",
  "'",
  '"',
  "$x",
  "$(id)",
  "`id`",
  "\n",
  "\r",
  "-",
  "\\",
  "\\n",
  "*",
  "é",
  "日",
  "%s",
  "|",
  "~",
  "\t",
  "--x",
  ";",
  "a=b",
  "{{ nope }}",
  "a",
];

/** Text that a careless shell command, parser or template would alter. */
export const awkward = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 })
  .map((parts) => parts.join(""));
