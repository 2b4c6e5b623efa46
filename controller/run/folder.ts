// The private folder of one run.
import type { Stats } from "node:fs";
import { lstat, mkdir, mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface RunFolder {
  readonly root: string;
  readonly project: string;
  /** `~` in a confined run. Kubeconfigs and downloads go here. */
  readonly home: string;
  readonly ssh: string;
  readonly git: string;
}

const NAME = /^keelson-run-(\d+)-(\d+)-/;
/** In a container, each new controller has the same process id as the last. */
const STARTED = Math.round(performance.timeOrigin);

const remove = (path: string) => rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});

function isAbandoned(name: string): boolean {
  const [, pid, started] = NAME.exec(name) ?? [];
  if (pid === undefined) return false;
  if (Number(pid) === process.pid) return Number(started) !== STARTED;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Lends `work` a new folder, and removes those of processes that have died. */
export async function withRunFolder<Result>(work: (folder: RunFolder) => Promise<Result>): Promise<Result> {
  const parent = await realpath(tmpdir());
  await Promise.all((await readdir(parent)).filter(isAbandoned).map((name) => remove(join(parent, name))));
  const root = await mkdtemp(join(parent, `keelson-run-${process.pid}-${STARTED}-`));
  try {
    const at = (name: string) => join(root, name);
    const parts = { project: at("project"), home: at("home"), ssh: at("ssh"), git: at("git") };
    for (const part of Object.values(parts)) await mkdir(part);
    return await work({ root, ...parts });
  } finally {
    await remove(root);
  }
}

/** All that lies below `folder`. Links are not followed, and what vanishes meanwhile is left out. */
export async function* entriesBelow(folder: string): AsyncGenerator<{ path: string; stats: Stats }> {
  for (const name of await readdir(folder).catch(() => [])) {
    const path = join(folder, name);
    const stats = await lstat(path).catch(() => undefined);
    if (stats) yield { path, stats };
    if (stats?.isDirectory()) yield* entriesBelow(path);
  }
}

/** Small files take a block each, and time to count. */
const roomOf = ({ size }: Stats) => Math.max(size, 4096) / 2 ** 20;

export async function exceedsSize(folder: string, mib: number): Promise<boolean> {
  let total = 0;
  for await (const { stats } of entriesBelow(folder)) if ((total += roomOf(stats)) > mib) return true;
  return false;
}

/** Removes the files that were read longest ago, until the rest fit. */
export async function trimFolder(folder: string, mib: number): Promise<void> {
  const files = [];
  for await (const entry of entriesBelow(folder)) if (entry.stats.isFile()) files.push(entry);
  let total = 0;
  for (const { path, stats } of files.sort((a, b) => b.stats.atimeMs - a.stats.atimeMs))
    if ((total += roomOf(stats)) > mib) await remove(path);
}

/** Text for users, who know their project's paths and not where we put it. */
export const withoutFolder = (text: string, { root, project, home, ssh, git }: RunFolder): string =>
  [project, ssh, git]
    .reduce((left, folder) => left.replaceAll(`${folder}/`, ""), text)
    .replaceAll(project, ".")
    .replaceAll(home, "~")
    .replaceAll(root, "..");
