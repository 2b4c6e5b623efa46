import type { Module } from "../module.ts";
import { authorizedKey } from "./authorized-key.ts";
import { group } from "./group.ts";
import { user } from "./user.ts";

export const accountModules: readonly Module[] = [user, group, authorizedKey];
