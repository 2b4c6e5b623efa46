import { join } from "node:path";
import { memo } from "../memo.ts";
import type { Source } from "../variables/deferred.ts";
import { readVariablesAt, visibleNames, YAML_EXTENSIONS } from "../variables/files.ts";
import { isFolder } from "../yaml/read.ts";

type Variables = ReadonlyMap<string, Source>;

const NONE: Variables = new Map();

/** Reads each name's file once. The folder is listed first, so that a name without a file costs no system call. */
function reader(folder: string): (name: string) => Variables {
  const present = new Set(isFolder(folder) ? visibleNames(folder) : []);
  const cache = new Map<string, Variables>();
  return (name) =>
    YAML_EXTENSIONS.some((extension) => present.has(name + extension))
      ? memo(cache, name, () => readVariablesAt(join(folder, name)))
      : NONE;
}

/** The group_vars and host_vars in one folder. */
export class VarsFolder {
  readonly path: string;
  readonly ofGroup: (group: string) => Variables;
  readonly ofHost: (host: string) => Variables;

  constructor(path: string) {
    this.path = path;
    this.ofGroup = reader(join(path, "group_vars"));
    this.ofHost = reader(join(path, "host_vars"));
  }
}
