import type { Module } from "../module.ts";
import { apt } from "./apt.ts";
import { dnf } from "./dnf.ts";
import { anyPackage } from "./package.ts";

export const packageModules: readonly Module[] = [anyPackage, apt, dnf];
