// Writes the reference pages from the definitions.
import { writeFileSync } from "node:fs";
import { generalModules } from "../engine/modules/index.ts";
import { referencePages } from "../engine/reference/pages.ts";

for (const [name, text] of Object.entries(referencePages(generalModules)))
  writeFileSync(new URL(`../docs/${name}`, import.meta.url), text);
