import type { Module } from "../module.ts";
import { getent } from "./getent.ts";
import { packageFacts } from "./packages.ts";
import { serviceFacts } from "./services.ts";
import { setup } from "./setup.ts";

export const factModules: readonly Module[] = [setup, getent, packageFacts, serviceFacts];
