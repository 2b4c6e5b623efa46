import type { Module } from "../engine/modules/module.ts";

export { builtinPlaybooksFolder, builtinRolesFolder } from "./folders.ts";

export const clusterModules: readonly Module[] = [];
