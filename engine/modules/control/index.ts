import { asyncStatus } from "../../async/status.ts";
import type { Module } from "../module.ts";
import { addHost, groupBy } from "./inventory.ts";
import { assert, debug, fail } from "./messages.ts";
import { pause } from "./pause.ts";
import { ping } from "./ping.ts";
import { includeVars, setFact } from "./variables.ts";

export const controlModules: readonly Module[] = [
  addHost,
  assert,
  asyncStatus,
  debug,
  fail,
  groupBy,
  includeVars,
  pause,
  ping,
  setFact,
];
