import { fileURLToPath } from "node:url";

// This file and the bundled CLI both lie one level below the package's root.
const packaged = (name: string) => fileURLToPath(new URL(`../${name}`, import.meta.url));

export const builtinPlaybooksFolder = packaged("playbooks");
export const builtinRolesFolder = packaged("roles");
export const programsFolder = packaged("dist");
export const versionsFolder = packaged("versions");
