import type { Module } from "../module.ts";
import { slurp } from "./slurp.ts";

export const fileModules: readonly Module[] = [slurp];
