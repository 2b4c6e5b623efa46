import type { Module } from "../module.ts";
import { addHost, groupBy } from "./inventory.ts";
import { assert, debug, fail } from "./messages.ts";
import { ping } from "./ping.ts";
import { includeVars, setFact } from "./variables.ts";

export const controlModules: readonly Module[] = [
  addHost,
  assert,
  debug,
  fail,
  groupBy,
  includeVars,
  ping,
  setFact,
];
