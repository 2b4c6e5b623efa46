import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { start } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { freePort } from "../support/sshd.ts";

export const CASES = fileURLToPath(new URL("cases", import.meta.url));

const RECAP_LINE = /^(\S+) *:((?: +\w+=\d+){7})\s*$/gm;

const recapIn = (stdout) =>
  Object.fromEntries(
    Array.from(stdout.matchAll(RECAP_LINE), ([, host, counts]) => [
      host,
      Object.fromEntries(Array.from(counts.matchAll(/(\w+)=(\d+)/g), ([, name, count]) => [name, +count])),
    ]),
  );

function filesIn(out) {
  const mask = (text) => text.replaceAll(out, () => "$OUT");
  const describe = (path) => {
    const stat = lstatSync(path);
    const mode = (stat.mode & 0o7777).toString(8).padStart(4, "0");
    if (stat.isSymbolicLink()) return { link: mask(readlinkSync(path)), mode };
    return stat.isFile() ? { text: mask(readFileSync(path, "utf8")), mode } : { dir: true, mode };
  };
  const below = (folder) =>
    readdirSync(join(out, folder), { withFileTypes: true }).flatMap((entry) => {
      const name = join(folder, entry.name);
      return [[mask(name), describe(join(out, name))], ...(entry.isDirectory() ? below(name) : [])];
    });
  return Object.fromEntries(below(""));
}

/** Runs the case in `folder`. `play` takes ansible-playbook's arguments, and gives the exit status and the recap. */
export async function runCase(folder, play) {
  const has = (name) => existsSync(join(folder, name));
  const out = scratch();
  const args = [
    ["-i", ["inventory.yml", "inventory.ini", "inventory"].find(has), "playbook.yml"],
    ["-e", `out=${out}`, "-e", `closed_port=${await freePort()}`],
    has("args") ? readFileSync(join(folder, "args"), "utf8").split("\n").filter(Boolean) : [],
  ];
  const { exit, recap, ...details } = await play(args.flat(), folder);
  return { outcome: { exit, recap, files: filesIn(out) }, ...details };
}

export const withCommand = (command) => async (args, cwd) => {
  const wrapper = ["sh", "-c", 'umask 022 && exec "$@" </dev/null', "sh"];
  const { status, stdout, stderr } = await start([...wrapper, ...command, ...args], { cwd }).done;
  return { exit: status, recap: recapIn(stdout), output: stdout + stderr };
};
