import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { mount } from "../../../../engine/modules/system/mount.ts";
import { runModule } from "../../../support/modules.ts";
import { convergeInTwo, labHost } from "./lab-host.ts";

describe("mount", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
  });
  const run = (args, options?) => runModule(host, mount, args, options);
  const converge = (args) => convergeInTwo(host, mount, args);
  const optionsAt = async (path) => (await machine.attempt(`findmnt -no OPTIONS ${path}`)).stdout;
  const TMPFS = { src: "tmpfs", fstype: "tmpfs", state: "mounted" };

  it("mounts, remounts with new options, unmounts and forgets", async () => {
    await machine.run("printf '# mine\nproc  /proc proc defaults' >/etc/fstab");
    const args = { ...TMPFS, path: "/mnt/a/b/" };
    await converge({ ...args, opts: "size=1m,noexec" });
    assert.match(await optionsAt("/mnt/a/b"), /noexec.*size=1024k/);
    await machine.run("touch /mnt/a/b/kept");
    const { backup_file } = await converge({ ...args, opts: "size=2m", boot: false, backup: true });
    assert.match(await optionsAt("/mnt/a/b"), /^(?!.*noexec).*size=2048k/);
    assert.equal(
      await machine.run(`ls /mnt/a/b; tail -n 1 ${backup_file}; cat /etc/fstab`),
      "kept\ntmpfs /mnt/a/b tmpfs size=1m,noexec 0 0\n" +
        "# mine\nproc  /proc proc defaults\ntmpfs /mnt/a/b tmpfs size=2m,noauto 0 0",
    );
    assert.equal((await run({ path: args.path, state: "remounted", opts: "ro" })).changed, true);
    assert.match(await optionsAt("/mnt/a/b"), /^ro,/);
    await converge({ path: args.path, state: "unmounted" });
    await converge({ ...args, opts: "size=2m", boot: false });
    await converge({ path: args.path, state: "absent" });
    assert.equal(await machine.run("ls /mnt/a; cat /etc/fstab"), "# mine\nproc  /proc proc defaults");
  });

  it("leaves no entry and no folder for what fails to mount", async () => {
    const args = { ...TMPFS, path: "/mnt/bad/deep", opts: "nonsense", fstab: "/etc/fstab.bad" };
    await assert.rejects(run(args), /Could not mount \/mnt\/bad\/deep: mount: /);
    await machine.run("! test -e /mnt/bad && ! test -e /etc/fstab.bad");
  });

  it("binds a folder, and does not pass one source off as another", async () => {
    await machine.run("mkdir /srv/one /srv/two; touch /srv/one/first; ln -s /mnt /srv/roots-link");
    const args = {
      path: "/srv/roots-link/bound",
      src: "/srv/one",
      fstype: "none",
      opts: "bind",
      state: "mounted",
    };
    await converge(args);
    await converge({ ...args, opts: "bind,ro" });
    assert.match(await optionsAt("/mnt/bound"), /^ro,/);
    await run({ path: args.path, state: "remounted" });
    await machine.run("touch /srv/two/writable");
    await converge({ ...args, opts: "bind" });
    assert.match(await optionsAt("/mnt/bound"), /^rw,/);
    await assert.rejects(run({ ...args, src: "/srv/two" }), /is already mounted from/);
    await converge({ ...args, state: "absent" });
    assert.equal(await machine.run("ls /srv/one; touch /srv/one/writable"), "first");
  });

  it("mounts without fstab", async () => {
    const args = { ...TMPFS, path: "/mnt/once", state: "ephemeral", opts: "nosuid" };
    await converge(args);
    const resize = async () => (await run({ ...args, opts: "size=3m" })).changed;
    assert.deepEqual([await resize(), await resize()], [true, false]);
    await machine.run("! grep once /etc/fstab");
    await converge({ path: args.path, state: "unmounted" });
  });

  it("tells swap areas apart, and reads entries as people write them", async () => {
    const fstab = "/etc/fstab.swap";
    await machine.run(`printf '/a none swap sw\n/b\tnone swap sw 0 0 # old\n' >${fstab}`);
    const swap = { path: "none", fstype: "swap", opts: "sw", fstab };
    assert.equal((await run({ ...swap, src: "/b", state: "present" })).changed, false);
    await converge({ ...swap, src: "/c d", state: "present" });
    await converge({ ...swap, src: "/a", state: "absent_from_fstab" });
    assert.equal(await machine.run(`cat ${fstab}`), "/b\tnone swap sw 0 0 # old\n/c\\040d none swap sw 0 0");
    await converge({ ...swap, state: "absent" });
    assert.equal(await machine.run(`cat ${fstab}`), "");
  });

  it("does not follow a user's link", async () => {
    await machine.run("mkdir /srv/covered; runuser -u lab -- ln -s /srv/covered ~lab/data");
    await assert.rejects(run({ ...TMPFS, path: "/home/lab/data" }), /link that does not belong to root/);
    assert.equal(await optionsAt("/srv/covered"), "");
  });
});
