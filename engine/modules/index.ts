import { accountModules } from "./accounts/index.ts";
import { commandModules } from "./commands/index.ts";
import { connectionModules } from "./connection/index.ts";
import { controlModules } from "./control/index.ts";
import { factModules } from "./facts/index.ts";
import { fileModules } from "./files/index.ts";
import { git } from "./git/git.ts";
import type { Module } from "./module.ts";
import { networkModules } from "./network/index.ts";
import { packageModules } from "./packages/index.ts";
import { systemModules } from "./system/index.ts";

export const generalModules: readonly Module[] = [
  ...accountModules,
  ...commandModules,
  ...connectionModules,
  ...controlModules,
  ...factModules,
  ...fileModules,
  ...networkModules,
  ...packageModules,
  ...systemModules,
  git,
];
