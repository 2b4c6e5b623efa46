import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, describe } from "mocha";
import { fileModules } from "../../../../engine/modules/files/index.ts";
import { localTransport } from "../../../../engine/transport/local.ts";
import { quote } from "../../../../engine/transport/script.ts";
import { ShellHost } from "../../../../engine/transport/shell/host.ts";
import { runModule } from "../../../support/modules.ts";
import { ensurePackages } from "../../../support/packages.ts";
import { scratch } from "../../../support/scratch.ts";

ensurePackages({ busybox: "busybox", unzip: "unzip", xz: "xz-utils", strace: "strace", setfacl: "acl" });

const applets = scratch();
execFileSync("busybox", ["--install", "-s", applets]);

export const NOBODY = 65534;
export const AS_NOBODY = `setpriv --reuid=${NOBODY} --regid=${NOBODY} --clear-groups`;

/** A real shell, started through `launcher`, that lives until the enclosing suite ends. */
export function shellHost(launcher = "") {
  const local = localTransport({});
  const start = (command) => local.start(`umask 022; exec ${launcher} sh -c ${quote(command)}`);
  const host = new ShellHost({
    hostName: "host",
    transport: { ...local, start },
    become: undefined,
    warn() {},
  });
  after(() => host.close(new Error("The suite has ended")));
  return host;
}

/** The file modules as functions of their arguments. */
export const modulesOn = (host) =>
  Object.fromEntries(
    fileModules.map((module) => [module.name, (args, options) => runModule(host, module, args, options)]),
  );

export function onEachToolset(title, suite) {
  for (const [name, launcher] of [
    ["coreutils", ""],
    ["BusyBox", `env PATH=${applets}`],
  ]) {
    describe(`${title} with ${name}`, () => {
      const host = shellHost(launcher);
      suite(modulesOn(host), host);
    });
  }
}

export const read = (...path) => readFileSync(join(...path), "utf8");
export const modeOf = (...path) => (lstatSync(join(...path)).mode & 0o7777).toString(8);
export const ownerOf = (...path) => `${lstatSync(join(...path)).uid}:${lstatSync(join(...path)).gid}`;

/** Everything under `folder`, as "MODE contents", "MODE/" or "-> target". */
export function snapshot(folder, prefix = "") {
  const entries = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const [path, name] = [join(folder, entry.name), prefix + entry.name];
    if (entry.isSymbolicLink()) return [[name, `-> ${readlinkSync(path)}`]];
    if (entry.isFile()) return [[name, `${modeOf(path)} ${readFileSync(path, "latin1")}`]];
    return [[name, `${modeOf(path)}/`], ...Object.entries(snapshot(path, `${name}/`))];
  });
  return Object.fromEntries(entries);
}

/** Check mode predicts a change and makes none, the change takes two round trips, and a rerun takes one. */
export async function converge(module, args, folder, options = {}) {
  const before = snapshot(folder);
  const predicted = await module(args, { ...options, check: true, diff: true });
  assert.equal(predicted.changed, true);
  assert.deepEqual(snapshot(folder), before);
  const first = await module(args, options);
  assert.deepEqual([first.changed, first.roundTrips, first.diffs], [true, 2, undefined]);
  const second = await module(args, options);
  assert.deepEqual([second.changed, second.roundTrips], [false, 1]);
  return { ...first, diffs: predicted.diffs };
}

/** A scratch folder that belongs to nobody. */
export function nobodysFolder(files = {}) {
  const folder = scratch(files);
  chmodSync(dirname(folder), 0o711);
  execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, folder]);
  return folder;
}

export const shell = (script, cwd) =>
  execFileSync("sh", ["-ec", `umask 022; ${script}`], { cwd, encoding: "utf8" });

/** A host whose uploads stop after `size` bytes, as when a link breaks. */
export const cutShort = (host, size) => ({
  async run(script, options) {
    const { stdin } = options ?? {};
    if (!stdin) return host.run(script, options);
    const whole = Buffer.isBuffer(stdin) ? stdin : Buffer.concat(await stdin.open().toArray());
    return host.run(script, { ...options, stdin: whole.subarray(0, size) });
  },
});
