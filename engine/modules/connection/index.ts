import type { Module } from "../module.ts";

export const connectionModules: readonly Module[] = [];
