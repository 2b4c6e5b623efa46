import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { lock } from "./locks.ts";

const CACHE = process.env.KEELSON_LAB_CACHE ?? "/var/cache/keelson-lab";

/**
 * The folder that `build` fills, built once per machine. `recipe` is whatever decides its contents:
 * another recipe gives another folder. A folder appears whole or not at all.
 */
export async function cached(name: string, recipe: unknown, build: (folder: string) => Promise<unknown>) {
  const key = `${name}-${createHash("sha256").update(JSON.stringify(recipe)).digest("hex").slice(0, 12)}`;
  const folder = join(CACHE, key);
  if (existsSync(folder)) return folder;

  const release = await lock(`cache-${key}`, { wait: true });
  try {
    if (existsSync(folder)) return folder;
    console.error(`Building ${folder} (once)`);
    await mkdir(CACHE, { recursive: true });
    const draftPrefix = `${key}.draft-`;
    for (const abandoned of (await readdir(CACHE)).filter((entry) => entry.startsWith(draftPrefix))) {
      await rm(join(CACHE, abandoned), { recursive: true, force: true, maxRetries: 5 });
    }
    const draft = await mkdtemp(join(CACHE, draftPrefix));
    await chmod(draft, 0o755);
    await build(draft);
    await rename(draft, folder);
    return folder;
  } finally {
    release?.();
  }
}
