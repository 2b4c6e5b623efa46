import { dirname, extname, join, resolve } from "node:path";
import { KeelsonError } from "../errors.ts";
import { readStart, statSync } from "../files.ts";
import { thisMachine } from "../local-machine.ts";
import type { ValueMap } from "../values.ts";
import type { Source } from "../variables/deferred.ts";
import { visibleNames } from "../variables/files.ts";
import { nodeOf } from "../yaml/node.ts";
import { parseYaml } from "../yaml/parse.ts";
import { isFile, isFolder, readText } from "../yaml/read.ts";
import { addHosts } from "./host-range.ts";
import { addIniInventory } from "./ini.ts";
import { Inventory } from "./inventory.ts";
import { addScriptInventory, type InventoryOptions } from "./script.ts";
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

/** A script's first line, or the mark of an ELF or Mach-O file. */
const PROGRAM_START = /^(#![ \t]*\/|\x7fELF|\xcf\xfa\xed\xfe)/;

/** A file that cannot be opened has no start, and reading it as text then says why. */
function startOf(file: string): string {
  try {
    return readStart(file, 16).toString("latin1");
  } catch {
    return "";
  }
}

/** The executable bit alone says little: some file systems set it on every file. */
function isProgram(file: string): boolean {
  if (!PROGRAM_START.test(startOf(file))) return false;
  if (statSync(file).mode & 0o111) return true;
  if (/\.(ya?ml|ini)$/i.test(file)) return false;
  throw new KeelsonError(`The inventory ${file} is a program, but is not executable`, {
    hint: "Run chmod +x on it.",
  });
}

function addPath(inventory: Inventory, path: string, options: InventoryOptions): void {
  if (isFolder(path)) {
    for (const name of visibleNames(path))
      if (!NOT_INVENTORY.test(name)) addPath(inventory, join(path, name), options);
    return;
  }
  const origin: [string, Source][] = [
    ["inventory_file", path],
    ["inventory_dir", dirname(path)],
  ];
  if (isProgram(path)) return addScriptInventory(inventory, path, origin, options);
  const text = readText(path);
  if (isYaml(path, text)) addYamlInventory(inventory, parseYaml(text, path), origin);
  else addIniInventory(inventory, text, path, origin);
}

/** A YAML inventory that is in no file, but counts as lying in `folder`. */
export interface GivenInventory {
  readonly name: string;
  readonly folder: string;
  readonly groups: ValueMap;
}

/** Loads what `-i` names: files, programs, folders of them, and lists of hosts such as `a,b`. */
export function loadInventory(
  sources: readonly (string | GivenInventory)[],
  options: InventoryOptions = { machine: thisMachine },
): Inventory {
  const inventory = new Inventory();
  for (const source of sources) {
    if (typeof source !== "string") {
      const root = nodeOf(source.groups, { file: source.name, line: 1, column: 1 });
      addYamlInventory(inventory, root, [["inventory_dir", source.folder]]);
      inventory.addVarsFolder(source.folder);
      continue;
    }
    const path = resolve(source);
    if (isFile(path) || isFolder(path)) {
      addPath(inventory, path, options);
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
