// One lab host for all the tests of modules that change a system.
import assert from "node:assert/strict";
import { cp, mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { after } from "mocha";
import { localTransport } from "../../../../engine/transport/local.ts";
import { quote } from "../../../../engine/transport/script.ts";
import { ShellHost } from "../../../../engine/transport/shell/host.ts";
import { cached } from "../../../lab/cache.ts";
import { run } from "../../../lab/commands.ts";
import { unpackedPackages } from "../../../lab/debian.ts";
import { Lab } from "../../../lab/lab.ts";
import { runModule } from "../../../support/modules.ts";

const shells: ShellHost[] = [];
let booting: Promise<Lab> | undefined;

/** A root inside the host with Debian's dnf and rpm, and no dpkg. */
export const RPM_ROOT = "/opt/rpm";

const CRON_FILES = ["usr/bin/crontab", "usr/sbin/cron", "etc/pam.d/cron"];

/** Debian's cron, which no service starts. */
async function cronLayer() {
  const tools = await unpackedPackages("cron", ["cron"]);
  return cached("cron-layer", [tools, CRON_FILES], async (folder) => {
    for (const file of CRON_FILES) await cp(join(tools, file), join(folder, file));
    for (const path of ["etc/cron.d", "var/spool/cron/crontabs"])
      await mkdir(join(folder, path), { recursive: true });
  });
}

async function boot() {
  const tools = await unpackedPackages("rpm", ["dnf", "rpm", "createrepo-c", "dash", "coreutils"]);
  const layer = await cached("rpm-layer", [tools, RPM_ROOT], async (folder) => {
    await mkdir(dirname(folder + RPM_ROOT));
    await run(["cp", "--archive", "--link", tools, folder + RPM_ROOT]);
  });
  return Lab.create("modules", { hosts: 1, layers: [await cronLayer(), layer] });
}

after(async () => {
  await Promise.all(shells.map((shell) => shell.close(new Error("The tests are over"))));
  await (await booting)?.destroy();
});

/** The shared host. `host` is what modules run on, over sshd, and `machine` is for looking behind their back. */
export async function labHost({ user = "root", prefix = "" } = {}) {
  const lab = await (booting ??= boot());
  const [machine] = lab.hosts;
  const local = localTransport({});
  const ssh = lab.hub.command(lab.sshCommand(machine, user));
  const start = (command) =>
    local.start([...ssh, `exec ${prefix} sh -c ${quote(command)}`].map(quote).join(" "));
  const transport = { ...local, user, isLocal: false, start };
  const host = new ShellHost({ hostName: machine.name, transport, become: undefined, warn() {} });
  shells.push(host);
  return { lab, machine, host };
}

/** Checks what every module promises: check mode predicts and does nothing, and a second run is one look. */
export async function converge(host, module, args) {
  const predicted = await runModule(host, module, args, { check: true, diff: true });
  const first = await runModule(host, module, args);
  const second = await runModule(host, module, args);
  assert.deepEqual(
    { predicted: predicted.changed, first: first.changed, second: second.changed, looks: second.roundTrips },
    { predicted: true, first: true, second: false, looks: 1 },
  );
  return { ...first, diffs: predicted.diffs };
}

/** Like `converge`, for a change that takes exactly one round trip after the look. */
export async function convergeInTwo(host, module, args) {
  const result = await converge(host, module, args);
  assert.equal(result.roundTrips, 2);
  return result;
}
