import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { trimFolder } from "../../../controller/run/folder.ts";
import { supervise } from "../../../controller/run/supervise.ts";
import { scratch } from "../../support/scratch.ts";
import { startSshd } from "../../support/sshd.ts";
import { addressOf, confined, fileOf, requestFor } from "./support.ts";

const sha256Of = (text) => createHash("sha256").update(text).digest("hex");
const show = (expression) => ({ debug: { msg: `{{expr "${expression}"}}` } });
const PAUSE = [{ pause: { seconds: 60 } }];

async function until(holds) {
  while (!holds()) await sleep(20);
}

function runProcessOf(parent) {
  const children = readFileSync(`/proc/${parent}/task/${parent}/children`, "utf8").trim().split(" ");
  return children.find((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("confined-run.js"));
}

describe("a confined run", () => {
  let sshd;
  before(async () => (sshd = await startSshd({ setup: "mount -t tmpfs tmpfs /var/lib" })));
  after(() => sshd.stop());

  /** Runs every task, and expects each to be refused. */
  async function assertRefused(tasks, confinement) {
    const named = tasks.map((task, index) => ({ name: `t${index}`, ...task, ignore_errors: true }));
    const { log } = await confined(requestFor(sshd, named), {}, confinement);
    for (const [index, task] of tasks.entries()) {
      const section = log.split("\nTASK [").find((part) => part.startsWith(`t${index}]`)) ?? log;
      const refusal = /^t\d+\]\nfailed: [^]*A confined run cannot .*`executor: Job`/;
      assert.match(section, refusal, `${JSON.stringify(task)}\n${section}`);
    }
    return log;
  }

  it("has no local connection, programs, environment or SSH config", async () => {
    const folder = scratch({ config: "" });
    const touch = `touch ${folder}/made`;
    const ping = (vars) => ({ ping: null, vars });
    await assertRefused([
      { command: touch, delegate_to: "localhost" },
      { command: touch, connection: "local" },
      ping({ ansible_connection: "openssh" }),
      ping({ ansible_ssh_executable: `${folder}/config` }),
      ping({ ansible_ssh_common_args: `-o ProxyCommand='${touch}'` }),
      ping({ ansible_ssh_common_args: "-A" }),
      ping({ ansible_ssh_common_args: `-F ${folder}/config` }),
      show(`lookup('pipe', '${touch}')`),
      show(`lookup('lines', '${touch}')`),
      show("lookup('env', 'HOME')"),
      show("'$HOME' | expandvars"),
    ]);
    assert.deepEqual(readdirSync(folder), ["config"]);
  });

  it("cannot log in with a key of the controller's", async () => {
    const request = requestFor(sshd, [{ ping: null }], { vars: { ansible_ssh_private_key_file: sshd.key } });
    const { result } = await confined(request);
    assert.equal(result.reason, "Unreachable");
    assert.match(result.message, /A confined run cannot read/);
  });

  it("reads and writes nothing outside its project, not even the cache", async () => {
    const entry = `sha256/${sha256Of("a: private")}`;
    const cacheFolder = scratch({ [entry]: "a: private" });
    const [outside, remote] = [scratch({ [entry]: "a: private" }), scratch({ source: "x" })];
    const [dest, source] = [join(remote, "dest"), join(remote, "source")];
    const attempts = (folder, path = join(folder, entry)) => [
      ...["file", "template", "password", "first_found"].map((name) => show(`lookup('${name}', '${path}')`)),
      show(`lookup('fileglob', '${dirname(path)}/*')`),
      show(`lookup('password', '${folder}/new')`),
      show(`'${path}' is exists`),
      ...["copy", "template", "unarchive"].map((name) => ({ [name]: { src: `{{ "${path}" }}`, dest } })),
      { copy: { src: `{{ "${folder}" }}`, dest } },
      { script: `{{ "${path}" }}` },
      { include_vars: `{{ "${path}" }}` },
      { include_vars: { dir: `{{ "${folder}" }}` } },
      { fetch: { src: source, dest: path, flat: true } },
      { fetch: { src: source, dest: `${folder}/new` } },
      { kubeconfig_removal: { dest: path, ca_hash: "x" } },
      { kube_stage: { files: [{ path, sha256: sha256Of("other") }] } },
      { kube_fetch: { files: [{ path, sha256: sha256Of("other") }] } },
    ];
    const own = [
      show("lookup('file', playbook_dir ~ '/../ssh/ssh-privatekey')"),
      { fetch: { src: source, dest: "../ssh/known_hosts", flat: true } },
    ];
    const log = await assertRefused([...attempts(outside), ...attempts(cacheFolder), ...own], {
      cacheFolder,
    });
    assert.doesNotMatch(log, /a: private/);
    assert.deepEqual(readdirSync(remote), ["source"]);
    for (const folder of [outside, cacheFolder]) {
      assert.deepEqual(readdirSync(folder, { recursive: true }), ["sha256", entry]);
      assert.equal(readFileSync(join(folder, entry), "utf8"), "a: private");
    }
  });

  it("loads no task, role or variable from outside", async () => {
    const outside = scratch({ "tasks/main.yml": "- debug:" });
    for (const task of [{ import_role: { name: outside } }, { import_tasks: `${outside}/tasks/main.yml` }]) {
      const { result } = await confined(requestFor(sshd, [task]));
      assert.equal(result.reason, "Invalid");
      assert.match(result.message, /A confined run cannot read/);
    }
  });

  it("uses its own files freely", async () => {
    const dest = scratch({ source: "fetched" });
    const tasks = [
      { copy: { src: "tree/", dest } },
      { fetch: { src: `${dest}/source`, dest: "back", flat: true } },
      show("lookup('password', 'new/word') | length"),
      show("[lookup('file', 'back'), query('fileglob', 'tree/*') | length] | join('+')"),
    ];
    const { log } = await confined(requestFor(sshd, tasks, { files: [fileOf("files/tree/a", "A")] }));
    assert.match(log, / 20\n[^]* fetched\+1\n/);
    assert.equal(readFileSync(join(dest, "a"), "utf8"), "A");
  });

  it("passes over the places of a role's file that lie outside", async () => {
    const role = JSON.stringify([show("lookup('first_found', ['../vars/a', '../vars/b'])")]);
    const files = [fileOf("roles/r/tasks/main.yml", role), fileOf("roles/r/vars/b", "")];
    const { log } = await confined(requestFor(sshd, [{ import_role: { name: "r" } }], { files }));
    assert.match(log, /ok: \[node1\]\n +roles\/r\/vars\/b\n/);
  });

  describe("and software", () => {
    let server, url;
    before(async () => {
      server = createServer((_, response) => response.end("served")).listen(0, "127.0.0.1");
      await once(server, "listening");
      url = `http://127.0.0.1:${server.address().port}`;
    });
    after(() => server.close());

    it("fills the cache only under a true digest, and is not told that of a wrong answer", async () => {
      const cacheFolder = scratch();
      const fetch = (sha256, path = `${cacheFolder}/sha256/${sha256}`) => ({
        kube_fetch: { files: [{ url, sha256, path }] },
        ignore_errors: true,
      });
      const wrong = [fetch(sha256Of("expected")), fetch(sha256Of("expected"), "own")];
      const first = await confined(requestFor(sshd, wrong), {}, { cacheFolder });
      assert.equal(first.log.match(/its SHA-256 is not/g).length, 2);
      assert.ok(!first.log.includes(sha256Of("served")));

      const served = sha256Of("served");
      const tasks = [
        fetch(served, `${cacheFolder}/sha256/${sha256Of("expected")}`),
        fetch(served),
        fetch(served),
      ];
      const stage = { kube_stage: fetch(served).kube_fetch };
      const { log } = await confined(requestFor(sshd, [...tasks, stage]), {}, { cacheFolder });
      assert.match(log, /failed: [^]*changed: [^]*ok: [^]*TASK \[kube_stage\]\nchanged: /);
      assert.deepEqual(readdirSync(join(cacheFolder, "sha256")), [served]);
    });

    async function preflight(vars, confinement) {
      const inventory = { control_plane: { hosts: { node1: addressOf(sshd) } } };
      const fields = { playbook: "add_node", inventory, vars: { kube_version: "1.36.4", ...vars } };
      return (await confined(requestFor(sshd, null, fields), {}, confinement)).log;
    }

    it("takes bundles only from the folders that were named", async () => {
      const manifest = JSON.stringify({ format: 1, kubernetes: "1.36.4", files: [], images: [] });
      const [allowed, other] = [
        scratch({ "b/manifest.json": manifest }),
        scratch({ "manifest.json": manifest }),
      ];
      symlinkSync(other, join(allowed, "link"));
      const withBundle = (name) =>
        preflight({ kube_bundle: join(allowed, name) }, { bundleFolders: [allowed] });
      assert.match(await withBundle("b"), /the bundle .* lacks/);
      assert.match(await withBundle("link"), /A confined run cannot (use the bundle|read)/);
    });

    it("reads no unverified text over plain http", async () => {
      const vars = { kube_version: "1.36.99", download_mirror: url, download_mirror_trusted: true };
      assert.match(await preflight(vars), /A confined run cannot read a checksum over plain http/);
    });

    it("keeps the cache to its size, by dropping what was read longest ago", async () => {
      const folder = scratch({ old: "x".repeat(700_000), new: "x".repeat(700_000) });
      utimesSync(join(folder, "old"), 1, 1);
      await trimFolder(folder, 1);
      assert.deepEqual(readdirSync(folder), ["new"]);
    });
  });

  describe("as a process", () => {
    it("has none of our environment, no secret in its arguments, and stops gently", async () => {
      const started = join(scratch(), "started");
      const stop = new AbortController();
      const request = requestFor(sshd, [{ shell: `touch ${started}; sleep 60` }]);
      const running = confined(request, { signal: stop.signal });
      await until(() => existsSync(started));
      const pid = runProcessOf(process.pid);
      const [environment, words] = ["environ", "cmdline"].map((name) =>
        readFileSync(`/proc/${pid}/${name}`, "utf8"),
      );
      stop.abort();
      const { result, log } = await running;
      assert.match(environment, /^((HOME|PWD|SHLVL|NODE_CHANNEL_\w+)=[^\0]*\0)+$/);
      assert.match(words, /permission\0/);
      assert.doesNotMatch(words, /PRIVATE KEY/);
      assert.deepEqual(result, { reason: "Interrupted", message: "The run was stopped" });
      assert.match(log, /Interrupted after/);
    });

    it("does not begin once it has been stopped", async () => {
      const { result } = await confined(requestFor(sshd, []), { signal: AbortSignal.abort() });
      assert.deepEqual([result.reason, result.untouched], ["Interrupted", true]);
    });

    it("is stopped by force if it does not answer", async () => {
      const stop = new AbortController();
      const onReport = () => {
        process.kill(runProcessOf(process.pid), "SIGSTOP");
        stop.abort();
      };
      const { result, log } = await confined(requestFor(sshd, PAUSE), { signal: stop.signal, onReport });
      assert.deepEqual(result, { reason: "Interrupted", message: "The run was stopped" });
      assert.equal(log, "\nPLAY [all]\n");
    });

    it("ends when its memory runs out", async () => {
      const tasks = [{ command: "head -c 200000000 /dev/zero" }];
      const { result } = await confined(requestFor(sshd, tasks), {}, { memoryMiB: 96 });
      assert.equal(result.reason, "Interrupted");
      assert.match(result.message, /out of memory, at its limit of 96 MiB/);
    });

    it("ends when its folder outgrows the limit", async () => {
      const folder = scratch({ large: "x".repeat(2 ** 21) });
      const { ended } = supervise(["sleep", "60"], {}, folder, { memoryMiB: 64, folderMiB: 1 });
      assert.equal((await ended).exceeded, "folder");
    });

    it("dies with the controller, and its folder goes too", async () => {
      const script = `
        import { confined } from ${JSON.stringify(new URL("support.ts", import.meta.url))};
        await confined(JSON.parse(process.env.REQUEST), { onReport: () => console.log("running") });`;
      const controller = spawn(process.execPath, ["--import=tsx/esm", "--input-type=module", "-e", script], {
        env: { ...process.env, REQUEST: JSON.stringify(requestFor(sshd, PAUSE)) },
        stdio: ["ignore", "pipe", "inherit"],
      });
      await once(controller.stdout, "data");
      const pid = runProcessOf(controller.pid);
      process.kill(pid, "SIGSTOP");
      const cwd = `/proc/${pid}/cwd`;
      const root = dirname(readlinkSync(cwd));
      assert.ok(existsSync(root));
      controller.kill("SIGKILL");
      await until(() => !existsSync(cwd) && !existsSync(root));
    });
  });
});
