import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const root = realpathSync(mkdtempSync(join(tmpdir(), "keelson-test-")));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new folder that holds `files` (relative path to contents) and is removed when the tests end. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(root, "s"));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}
