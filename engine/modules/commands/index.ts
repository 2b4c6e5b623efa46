import type { Module } from "../module.ts";
import { command } from "./command.ts";
import { script } from "./script.ts";
import { raw, shell } from "./shell.ts";

export const commandModules: readonly Module[] = [command, shell, raw, script];
