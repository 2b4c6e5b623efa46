import type { Module } from "../module.ts";
import { cron } from "./cron/cron.ts";
import { hostname } from "./hostname.ts";
import { modprobe } from "./modprobe.ts";
import { mount } from "./mount.ts";
import { sysctl } from "./sysctl.ts";
import { systemd } from "./systemd.ts";
import { waitFor } from "./wait-for.ts";

export const systemModules: readonly Module[] = [systemd, sysctl, modprobe, mount, hostname, cron, waitFor];
