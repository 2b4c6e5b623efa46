import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { runConfined } from "../../../controller/run/confined.ts";
import { runHere } from "../../../controller/run/run-here.ts";
import { scratch } from "../../support/scratch.ts";

export const fileOf = (path, text, secret = false) => ({
  path,
  content: Buffer.from(text).toString("base64"),
  secret,
});

export const play = (tasks, fields = {}) =>
  stringify([{ hosts: "all", gather_facts: false, ...fields, tasks }]);

export const addressOf = (sshd) => ({ ansible_host: "127.0.0.1", ansible_port: sshd.port });

export const credentialsFor = (sshd) => ({
  "ssh-privatekey": readFileSync(sshd.key, "utf8"),
  known_hosts: readFileSync(sshd.knownHosts, "utf8"),
});

/** A request to run `tasks` on node1, which is `sshd`. */
export const requestFor = (sshd, tasks, { files = [], ...fields } = {}) => ({
  format: 1,
  playbook: "site.yml",
  files: [...(tasks ? [fileOf("site.yml", play(tasks))] : []), ...files],
  inventory: { all: { hosts: { node1: addressOf(sshd) } } },
  credentials: credentialsFor(sshd),
  hostCredentials: {},
  pinnedKeys: "",
  pinsNewKeys: false,
  data: [],
  vars: {},
  wantsKubeconfig: false,
  ...fields,
});

const hooksWith = (hooks) => ({ signal: new AbortController().signal, onReport() {}, ...hooks });

export const confined = (request, hooks = {}, confinement = {}) =>
  runConfined(
    request,
    { bundleFolders: [], cacheFolder: scratch(), memoryMiB: 512, ...confinement },
    hooksWith(hooks),
  );

export const here = (request, hooks = {}) => runHere(request, hooksWith(hooks));
