import type { Module } from "../module.ts";
import { getUrl } from "./get-url.ts";
import { uri } from "./uri.ts";

export const networkModules: readonly Module[] = [getUrl, uri];
