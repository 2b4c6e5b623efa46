import type { Module } from "../module.ts";

export const accountModules: readonly Module[] = [];
