import type { Module } from "../module.ts";

export const networkModules: readonly Module[] = [];
