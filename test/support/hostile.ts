import { fc } from "./properties.ts";

const PIECES = [
  " ",
  "'",
  '"',
  "$HOME",
  "$(id)",
  "`id`",
  "\\",
  "\n",
  "\t",
  "-",
  "--x",
  "é",
  "日本",
  "*",
  ";",
  "%s",
  "a=b",
  "{{ nope }}",
  "a",
];

/** Text that a careless shell command, parser or template would alter. */
export const hostileText = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 8 })
  .map((pieces) => pieces.join(""));
