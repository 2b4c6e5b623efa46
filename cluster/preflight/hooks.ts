import { join } from "node:path";
import { KeelsonError } from "../../engine/errors.ts";
import { isFolder } from "../../engine/yaml/read.ts";
import { localPath } from "../local-files.ts";

/** The folder of one of the user's roles. A built-in playbook has no `roles/` beside it, so the inventory's serves. */
export function findUserRole(name: string, inventoryFolder: string): string {
  const folders = [...new Set([inventoryFolder, process.cwd()])].flatMap((base) => [
    join(base, "roles"),
    base,
  ]);
  const path = folders.map((folder) => localPath(name, folder)).find(isFolder);
  if (name && path) return path;
  throw new KeelsonError(`There is no role '${name}'`, { hint: `Looked in ${folders.join(", ")}.` });
}
