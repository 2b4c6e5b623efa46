import type { Module } from "../module.ts";
import { reboot } from "./reboot.ts";
import { waitForConnection } from "./wait-for-connection.ts";

export const connectionModules: readonly Module[] = [reboot, waitForConnection];
