// The built controller, holding only its shipped RBAC, with a real API server and real sshds.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "mocha";
import { stringify } from "yaml";
import { CLUSTER } from "../../controller/resources/cluster.ts";
import { HOST_CLAIM } from "../../controller/resources/host-claim.ts";
import { INVENTORY } from "../../controller/resources/inventory.ts";
import { MACHINE } from "../../controller/resources/machine.ts";
import { PLAYBOOK } from "../../controller/resources/playbook.ts";
import { POOL } from "../../controller/resources/pool.ts";
import { conditionOf } from "../../controller/runtime/conditions.ts";
import { CONFIG_MAP, EVENT, JOB, NODE, SECRET } from "../../controller/runtime/kinds.ts";
import { waitFor } from "../lab/commands.ts";
import { KEELSON, start } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { startSshd } from "../support/sshd.ts";
import { installed } from "./install/installed.ts";

export {
  CLUSTER,
  CONFIG_MAP,
  conditionOf,
  EVENT,
  HOST_CLAIM,
  INVENTORY,
  JOB,
  MACHINE,
  NODE,
  PLAYBOOK,
  SECRET,
};

export const CONTROLLER_USER = "system:serviceaccount:keelson-system:keelson-controller";
const NAMESPACE = { apiVersion: "v1", kind: "Namespace", plural: "namespaces" };
const PATIENCE_SECONDS = 60;

export const base64 = (texts) =>
  Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString("base64")]));

/** Starts `keelson controller`. It dies with this process. */
export async function startController(flags = [], wrap = (argv) => argv) {
  const { kubeconfigFor } = await installed();
  const home = scratch();
  const { child, done, output } = start(
    wrap(["setpriv", "--pdeathsig", "KILL", process.execPath, KEELSON, "controller", "--port=0", ...flags]),
    {
      env: {
        PATH: process.env.PATH,
        HOME: home,
        KUBECONFIG: await kubeconfigFor("keelson-system", "keelson-controller"),
      },
    },
  );
  const lines = () =>
    output()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  async function logs(message) {
    await waitFor(`the controller to log '${message}'`, async () => {
      if (child.exitCode !== null) assert.fail(JSON.stringify(await done));
      return lines().some(({ msg }) => msg === message);
    });
  }
  await logs("Waiting to lead");
  return {
    child,
    done,
    home,
    output,
    lines,
    leads: () => logs("Reconciling"),
    fetch: (path) => fetch(`http://127.0.0.1:${lines()[0].port}${path}`),
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return done;
    },
  };
}

/** A namespace with an Inventory `rack`, whose hosts are node1, node2 and so on. */
export class Tenant {
  static #count = 0;
  readonly namespace = `tenant-${process.pid}-${++Tenant.#count}`;
  /** Hosts share this machine's files, so tasks can leave word here. */
  readonly folder = scratch({ journal: "" });
  readonly server;
  readonly api;

  constructor(server) {
    this.server = server;
    this.api = server.api;
  }

  async setUp(sshds, spec = {}) {
    await this.api.create(NAMESPACE, { metadata: { name: this.namespace } });
    const known_hosts = sshds.map(({ knownHosts }) => readFileSync(knownHosts, "utf8")).join("");
    await this.secret("ssh", { "ssh-privatekey": readFileSync(sshds[0].key, "utf8"), known_hosts });
    const hosts = sshds.map(({ port }, index) => [
      `node${index + 1}`,
      { ansible_port: port, zone: "ab"[index % 2] },
    ]);
    const vars = { ansible_host: "127.0.0.1", ansible_user: "root", folder: this.folder };
    await this.create(INVENTORY, "rack", {
      credentialsRef: { name: "ssh" },
      vars,
      hosts: Object.fromEntries(hosts),
      ...spec,
    });
    return this;
  }

  name(name) {
    return { namespace: this.namespace, name };
  }

  create(kind, name, spec, metadata = {}) {
    return this.api.create(kind, { metadata: { ...this.name(name), ...metadata }, spec });
  }

  secret(name, texts) {
    return this.api.create(SECRET, { metadata: this.name(name), data: base64(texts) });
  }

  /** Values that are not text are written as YAML. */
  configMap(name, files) {
    const texts = Object.entries(files).map(([key, value]) => [
      key,
      typeof value === "string" ? value : stringify(value),
    ]);
    return this.api.create(CONFIG_MAP, { metadata: this.name(name), data: Object.fromEntries(texts) });
  }

  get(kind, name) {
    return this.api.get(kind, this.name(name));
  }

  list(kind) {
    return this.api.list(kind, { namespace: this.namespace });
  }

  async names(kind) {
    return (await this.list(kind)).map(({ metadata }) => metadata.name);
  }

  patch(kind, name, patch) {
    return this.api.patch(kind, this.name(name), patch);
  }

  annotate(kind, name, annotations) {
    return this.patch(kind, name, { metadata: { annotations } });
  }

  async delete(kind, name) {
    await this.api.delete(kind, await this.get(kind, name));
  }

  /** Gives the object once `test` holds for it. */
  async until(kind, name, test) {
    let object;
    const holds = async () => (object = await this.get(kind, name)) && test(object);
    await waitFor(`${name}: ${test}`, holds, PATIENCE_SECONDS).catch((error) =>
      assert.fail(`${error.message}\n${stringify([object?.metadata.annotations, object?.status])}`),
    );
    return object;
  }

  async phase(kind, name, phase) {
    return (await this.until(kind, name, ({ status }) => status?.phase === phase)).status;
  }

  /** Gives the condition once it has this reason. */
  async reason(kind, name, type, reason) {
    return conditionOf(
      await this.until(kind, name, (object) => conditionOf(object, type)?.reason === reason),
      type,
    );
  }

  async gone(kind, name) {
    await waitFor(`${name} to go`, async () => !(await this.get(kind, name)), PATIENCE_SECONDS).catch(
      async (error) => assert.fail(`${error.message}\n${stringify(await this.get(kind, name))}`),
    );
  }

  /** Creates a Playbook with one play of these tasks. */
  async run(name, tasks, spec = {}, metadata = {}) {
    await this.configMap(name, { "site.yml": [{ hosts: "all", gather_facts: false, tasks }] });
    const project = { configMapRef: { name }, ...spec.project };
    return this.create(
      PLAYBOOK,
      name,
      { inventoryRef: { name: "rack" }, playbook: "site.yml", ...spec, project },
      metadata,
    );
  }

  async log(playbook) {
    const { status } = await this.get(PLAYBOOK, playbook);
    return (await this.get(CONFIG_MAP, status.logRef.name)).data.log;
  }

  /** A task that notes "WORD HOST" in the journal, waits while `WORD` is held, and fails while it is broken. */
  step(word) {
    const flagged = (kind) => `[ -e "${word}.${kind}" ] || [ -e "${word} {{inventory_hostname}}.${kind}" ]`;
    return {
      name: `Do ${word}`,
      shell: `cd ${this.folder}; echo ${word} {{inventory_hostname}} >>journal
        while ${flagged("held")}; do sleep 0.05; done
        if ${flagged("broken")}; then echo "the disk is full" >&2; exit 1; fi`,
    };
  }

  /** Sets a flag of `step`, and gives the function that clears it. */
  flag(name) {
    writeFileSync(join(this.folder, name), "");
    return () => rmSync(join(this.folder, name));
  }

  get journal() {
    return readFileSync(join(this.folder, "journal"), "utf8").split("\n").slice(0, -1);
  }

  begins(entry) {
    return waitFor(`'${entry}' in the journal`, () => this.journal.includes(entry), PATIENCE_SECONDS);
  }

  has(file) {
    return existsSync(join(this.folder, file));
  }

  /** Leaves nothing for a later test's controller to do. */
  async tearDown() {
    for (const kind of [CLUSTER, POOL, MACHINE, HOST_CLAIM, PLAYBOOK, INVENTORY]) {
      for (const { metadata } of await this.list(kind)) {
        await this.delete(kind, metadata.name).catch(() => {});
        await this.patch(kind, metadata.name, { metadata: { finalizers: null } }).catch(() => {});
      }
    }
  }
}

/** For a suite: `hosts` sshds that take one key and, unless `flags` is null, a controller. */
export function stage({ hosts = 2, flags = [] } = {}) {
  const tenants = [];
  const staged = {
    sshds: [],
    server: undefined,
    controller: undefined,
    async tenant(spec = {}) {
      const tenant = new Tenant(staged.server);
      tenants.push(tenant);
      return tenant.setUp(staged.sshds, spec);
    },
  };
  before(async function () {
    this.timeout(600_000);
    [staged.server, ...staged.sshds] = await Promise.all([
      installed(),
      ...Array.from({ length: hosts }, () => startSshd()),
    ]);
    for (const { authorizedKeys } of staged.sshds)
      appendFileSync(authorizedKeys, readFileSync(`${staged.sshds[0].key}.pub`));
    if (!flags) return;
    staged.controller = await startController(flags);
    await staged.controller.leads();
  });
  after(async () => {
    const ending = await staged.controller?.stop();
    await Promise.all([
      ...tenants.map((tenant) => tenant.tearDown()),
      ...staged.sshds.map((sshd) => sshd.stop()),
    ]);
    if (!ending) return;
    assert.equal(ending.status, 0, ending.stderr);
    assert.deepEqual(
      staged.controller.lines().filter(({ level, err }) => level === "error" && err?.status !== 409),
      [],
    );
  });
  return staged;
}
