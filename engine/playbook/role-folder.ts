import { dirname, join, resolve } from "node:path";
import { didYouMean, KeelsonError } from "../errors.ts";
import { expandHome } from "../search-path.ts";
import { visibleNames } from "../variables/files.ts";
import { isFolder } from "../yaml/read.ts";
import type { Loader } from "./loader.ts";
import type { Context } from "./model.ts";

const roleFolders = ({ role }: Context, { playbookFolder, project }: Loader): string[] => [
  ...new Set([
    join(playbookFolder, "roles"),
    ...(role ? [dirname(role.path)] : []),
    ...project.catalog.library.roleFolders,
    playbookFolder,
  ]),
];

export const locateRole = (name: string, context: Context, loader: Loader): string | undefined =>
  name === ""
    ? undefined
    : roleFolders(context, loader)
        .map((folder) => resolve(folder, expandHome(name)))
        .find(isFolder);

export function findRole(name: string, context: Context, loader: Loader): string {
  const path = locateRole(name, context, loader);
  if (path !== undefined) return path;
  const folders = roleFolders(context, loader);
  const hint =
    didYouMean(name, folders.filter(isFolder).flatMap(visibleNames)) ?? `Looked in ${folders.join(", ")}.`;
  throw new KeelsonError(`There is no role '${name}'`, { hint });
}
