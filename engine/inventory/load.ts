import { dirname, extname, join, resolve } from "node:path";
import { KeelsonError } from "../errors.ts";
import type { Source } from "../variables/deferred.ts";
import { visibleNames } from "../variables/files.ts";
import { parseYaml } from "../yaml/parse.ts";
import { isFile, isFolder, readText } from "../yaml/read.ts";
import { addHosts } from "./host-range.ts";
import { addIniInventory } from "./ini.ts";
import { Inventory } from "./inventory.ts";
import { addYamlInventory } from "./yaml.ts";

const NOT_INVENTORY =
  /^(group_vars|host_vars|vars_plugins)$|\.(bak|cfg|md|orig|pyc|pyo|retry|rpm|rst|swp|txt)$/;

/** Without a telling extension, a file is YAML if its first line of substance opens a document or a map. */
function isYaml(file: string, text: string): boolean {
  const extension = extname(file).toLowerCase();
  if (extension === ".ini") return false;
  const [firstLine = ""] = /^[ \t]*[^\s#;].*/m.exec(text) ?? [];
  return [".yml", ".yaml", ".json"].includes(extension) || /^(---|\{|[\w.-]+:(\s|$))/.test(firstLine);
}

function addPath(inventory: Inventory, path: string): void {
  if (isFolder(path)) {
    for (const name of visibleNames(path))
      if (!NOT_INVENTORY.test(name)) addPath(inventory, join(path, name));
    return;
  }
  const origin: [string, Source][] = [
    ["inventory_file", path],
    ["inventory_dir", dirname(path)],
  ];
  const text = readText(path);
  if (isYaml(path, text)) addYamlInventory(inventory, parseYaml(text, path), origin);
  else addIniInventory(inventory, text, path, origin);
}

/** Loads what `-i` names: files, folders of them, and lists of hosts such as `a,b`. */
export function loadInventory(sources: readonly string[]): Inventory {
  const inventory = new Inventory();
  for (const source of sources) {
    const path = resolve(source);
    if (isFile(path) || isFolder(path)) {
      addPath(inventory, path);
      inventory.addVarsFolder(isFolder(path) ? path : dirname(path));
    } else if (source.includes(",")) {
      for (const name of source.split(","))
        if (name.trim()) addHosts(inventory, name.trim(), "ungrouped", []);
    } else {
      const hint = `To name a single host, end it with a comma: -i ${source},`;
      throw new KeelsonError(`There is no inventory at ${source}`, { hint });
    }
  }
  return inventory;
}
