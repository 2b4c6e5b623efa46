// Writes the reference pages from the definitions.
import { writeFileSync } from "node:fs";
import { resourcesPage } from "../controller/install/reference.ts";
import { RESOURCES } from "../controller/resources/index.ts";
import { generalModules } from "../engine/modules/index.ts";
import { referencePages } from "../engine/reference/pages.ts";

const pages = { ...referencePages(generalModules), "resources.md": resourcesPage(RESOURCES) };
for (const [name, text] of Object.entries(pages))
  writeFileSync(new URL(`../docs/${name}`, import.meta.url), text);
