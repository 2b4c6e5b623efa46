// Lays a run's files out in its folder.
import { mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, normalize, relative } from "node:path";
import { liesIn } from "../../engine/confinement.ts";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { entriesBelow, type RunFolder } from "./folder.ts";
import { checkOut } from "./git.ts";
import type { RunRequest } from "./protocol.ts";

export interface Project {
  readonly folder: RunFolder;
  readonly commit?: string;
  readonly warnings: readonly string[];
}

function checkPath(subject: string, path: string): void {
  if (isAbsolute(path) || /^\.\.?(\/|$)|\0/.test(normalize(path)))
    throw new KeelsonError(`${subject} '${path}' must be a relative path inside the project`);
}

/** Removes each link that does not lead to something in the project, until nothing can follow one out of it. */
async function removeStrayLinks(project: string): Promise<string[]> {
  const removed: string[] = [];
  for await (const { path, stats } of entriesBelow(project)) {
    const target = stats.isSymbolicLink() && (await realpath(path).catch(() => "/"));
    if (!target || liesIn([project], target)) continue;
    await rm(path);
    removed.push(relative(project, path));
  }
  // Other links may have led through these.
  return removed.length > 0 ? [...removed, ...(await removeStrayLinks(project))] : [];
}

export async function layOut(
  { playbook, git, files }: RunRequest,
  folder: RunFolder,
  options: { readonly isConfined: boolean; readonly signal: AbortSignal },
): Promise<Project> {
  checkPath("The playbook", playbook);
  for (const { path } of files) checkPath("The file", path);
  const commit = git && (await checkOut(git, folder, options));
  const strays = await removeStrayLinks(folder.project);
  for (const { path, content, secret } of files) {
    const target = join(folder.project, path);
    try {
      await mkdir(dirname(target), { recursive: true });
      await rm(target, { force: true });
      await writeFile(target, content, { encoding: "base64", mode: secret ? 0o600 : 0o644, flag: "wx" });
    } catch (cause) {
      const isClash = /EEXIST|EISDIR|ENOTDIR/.test(String((cause as NodeJS.ErrnoException).code));
      const reason = isClash ? "one path would be both a file and a folder" : messageOf(cause);
      throw new KeelsonError(`Cannot add '${path}' to the project: ${reason}`, { cause });
    }
  }
  const warnings = strays.map((path) => `The link ${path} is left out: it leads to nothing in the project`);
  return { folder, commit, warnings };
}
