import type { Module } from "../module.ts";
import { aptRepository } from "./apt-repository.ts";
import { apt } from "./apt.ts";
import { deb822Repository } from "./deb822-repository.ts";
import { dnf } from "./dnf.ts";
import { anyPackage } from "./package.ts";

export const packageModules: readonly Module[] = [anyPackage, apt, aptRepository, deb822Repository, dnf];
