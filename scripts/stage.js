// Copies into a folder all that the built product needs beside Node: node scripts/stage.js FOLDER
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";

const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const { packages } = read("package-lock.json");

/** The folders of a package and of those that it cannot do without. Nested ones lie inside these. */
function foldersOf(name, parent = "") {
  const nested = join(parent, "node_modules", name);
  const folder = nested in packages ? nested : join("node_modules", name);
  const needed = Object.keys(packages[folder].dependencies ?? {});
  return [folder, ...needed.flatMap((dependency) => foldersOf(dependency, folder))];
}

// Every other dependency is in the bundle. ssh2's own tests hold private keys, which alarm image scanners.
const filter = (path) => path !== "node_modules/ssh2/test";
for (const path of ["package.json", ...read("package.json").files, ...foldersOf("ssh2")]) {
  cpSync(path, join(process.argv[2], path), { recursive: true, filter });
}
