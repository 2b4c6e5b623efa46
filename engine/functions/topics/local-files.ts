// Paths on the machine that Keelson runs on, never on a host.
import { basename, dirname, join, resolve } from "node:path";
import type { Stats } from "../../files.ts";
import { withHome, type LocalMachine } from "../../local-machine.ts";
import { glob } from "../../lookups/search.ts";
import { filter, test } from "../definition.ts";
import { text } from "../parameters.ts";

/** What does not exist stays as it is written. */
function realPath(machine: LocalMachine, path: string): string {
  if (machine.stat(path)) return machine.realPath(path);
  return dirname(path) === path ? resolve(path) : join(realPath(machine, dirname(path)), basename(path));
}

const isKind = (
  name: string,
  meaning: string,
  ofRoot: boolean,
  follow: boolean,
  check: (stats: Stats) => boolean,
  ...aliases: string[]
) =>
  test({
    name,
    aliases,
    summary: `Whether a path ${meaning}.`,
    example: [`'/' is ${name}`, ofRoot],
    parameters: [text("path")],
    run(path, { machine }) {
      const stats = machine.stat(path, { follow });
      return stats !== undefined && check(stats);
    },
  });

export const LOCAL_FILES = [
  filter({
    name: "expanduser",
    summary: "A path with the home folder in place of a leading `~`.",
    example: ["'~/.ssh' | expanduser is abs", true],
    parameters: [text("path")],
    run: (path, { machine }) => withHome(machine, path),
  }),
  filter({
    name: "expandvars",
    summary: "Text with `$NAME` and `${NAME}` replaced by the environment variables that are set.",
    example: ["'$NO_SUCH_VARIABLE/bin' | expandvars", "$NO_SUCH_VARIABLE/bin"],
    parameters: [text("text")],
    run: (text, { machine }) =>
      text.replace(
        /\$(?:(\w+)|\{(\w+)\})/g,
        (whole, bare?: string, braced?: string) => machine.environment(bare ?? braced ?? "") ?? whole,
      ),
  }),
  filter({
    name: "realpath",
    summary: "A path made absolute, with its links followed.",
    example: ["'/no/../such' | realpath", "/such"],
    parameters: [text("path")],
    run: (path, { machine }) => realPath(machine, path),
  }),
  filter({
    name: "fileglob",
    summary: "The files that match a pattern.",
    example: ["'/bin/s[h]' | fileglob", ["/bin/sh"]],
    parameters: [text("pattern")],
    run: (pattern, { machine }) => glob(machine, pattern).filter((path) => machine.stat(path)?.isFile()),
  }),
  isKind("exists", "leads to something", true, true, () => true),
  isKind("link_exists", "exists, even as a broken link", true, false, () => true),
  isKind("file", "leads to a regular file", false, true, (stats) => stats.isFile(), "is_file"),
  isKind("directory", "leads to a folder", true, true, (stats) => stats.isDirectory(), "is_dir"),
  isKind("link", "is a symbolic link", false, false, (stats) => stats.isSymbolicLink(), "is_link"),
  test({
    name: "same_file",
    aliases: ["is_same_file"],
    summary: "Whether two paths lead to one file.",
    example: ["'/' is same_file('/.')", true],
    parameters: [text("path"), text("other")],
    run(path, other, { machine }) {
      const [a, b] = [machine.stat(path), machine.stat(other)];
      return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
    },
  }),
];
