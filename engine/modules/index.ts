import { commandModules } from "./commands/index.ts";
import { controlModules } from "./control/index.ts";
import { setup } from "./facts/setup.ts";
import { fileModules } from "./files/index.ts";
import type { Module } from "./module.ts";
import { packageModules } from "./packages/index.ts";
import { systemModules } from "./system/index.ts";

export const generalModules: readonly Module[] = [
  ...commandModules,
  ...controlModules,
  ...fileModules,
  ...packageModules,
  ...systemModules,
  setup,
];
