import { fc } from "../../../support/properties.ts";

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
  "a",
];

export const awkward = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 })
  .map((parts) => parts.join(""));
