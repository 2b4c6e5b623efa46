import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { after } from "mocha";
import { localTransport } from "../../../../engine/transport/local.ts";
import { quote } from "../../../../engine/transport/script.ts";
import { ShellHost } from "../../../../engine/transport/shell/host.ts";
import { ensurePackages } from "../../../support/packages.ts";
import { scratch } from "../../../support/scratch.ts";

const which = (program) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();

/** A folder with links to these programs, each under its own name or the one given. */
export function folderOfPrograms(programs: Record<string, string>) {
  const folder = scratch();
  for (const [name, program] of Object.entries(programs)) symlinkSync(which(program), join(folder, name));
  return folder;
}

export function busyboxFolder() {
  ensurePackages({ busybox: "busybox" });
  const folder = scratch();
  execFileSync(which("busybox"), ["--install", "-s", folder]);
  return folder;
}

/** This machine as a host whose PATH is what `path` gives on first use. */
export function hostWithPath(path: () => string) {
  const local = localTransport({});
  const transport = {
    ...local,
    start: (command) => local.start(`env PATH=${path()} sh -c ${quote(command)}`),
  };
  const host = new ShellHost({ hostName: "localhost", transport, become: undefined, warn() {} });
  after(() => host.close(new Error("The tests are over")));
  return host;
}

/** The three kinds of `sh` that hosts have. */
export const SHELLS = {
  dash: () => `${folderOfPrograms({ sh: "dash" })}:/usr/bin:/bin`,
  bash: () => `${folderOfPrograms({ sh: "bash" })}:/usr/bin:/bin`,
  BusyBox: busyboxFolder,
};
