import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { mayRead } from "./confinement.ts";
import { KeelsonError } from "./errors.ts";
import { existsSync } from "./files.ts";

/** The folders in which a task's files are looked for: its role, its own file's folder, the playbook's. */
export type SearchPath = readonly string[];

export const expandHome = (path: string): string => path.replace(/^~(?=\/|$)/, homedir);

/** Each place where `name` may be: below `kind`, such as "files", and directly, in each folder. */
export function candidates(searchPath: SearchPath, kind: string, name: string): string[] {
  const folders = searchPath.flatMap((folder) => [join(folder, kind), folder]);
  const places = [...new Set(folders.map((folder) => resolve(folder, expandHome(name))))];
  // A role's `../vars/x.yml` leaves the project only when it is tried from the playbook's folder.
  return places.some(mayRead) ? places.filter(mayRead) : places;
}

export const search = (searchPath: SearchPath, kind: string, name: string): string | undefined =>
  name === "" ? undefined : candidates(searchPath, kind, name).find(existsSync);

export function findFile(searchPath: SearchPath, kind: string, name: string): string {
  const found = search(searchPath, kind, name);
  if (found !== undefined) return found;
  const hint = `Looked for ${candidates(searchPath, kind, name).join(", ")}.`;
  throw new KeelsonError(`Could not find the file '${name}'`, { hint });
}
