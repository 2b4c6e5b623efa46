import type { Module } from "../module.ts";

export const packageModules: readonly Module[] = [];
