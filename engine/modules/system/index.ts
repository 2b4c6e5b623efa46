import type { Module } from "../module.ts";
import { modprobe } from "./modprobe.ts";
import { sysctl } from "./sysctl.ts";
import { systemd } from "./systemd.ts";
import { waitFor } from "./wait-for.ts";

export const systemModules: readonly Module[] = [systemd, sysctl, modprobe, waitFor];
