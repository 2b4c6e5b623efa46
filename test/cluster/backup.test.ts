import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "mocha";
import { readBackup } from "../../cluster/backup/read.ts";
import { backupOf } from "../../cluster/operations/backup.ts";
import { scratch } from "../support/scratch.ts";
import { certificateData, controlPlaneOf } from "./fixtures.ts";
import { clusterOf, planFor } from "./operations/support.ts";

const CA = atob(certificateData());
const { manifest } = backupOf(clusterOf({ cp1: {}, cp2: {}, cp3: {} }).running);

/** An archive in the backup's format, with a stand-in for etcd's snapshot. */
function archive({ changes = {}, edit = (_folder) => {} } = {}) {
  const folder = scratch({
    "manifest.json": JSON.stringify({ ...manifest, ...changes }),
    "files/etc/kubernetes/pki/ca.crt": CA,
  });
  const data = Buffer.alloc(200_000, "etcd");
  writeFileSync(
    join(folder, "snapshot.db"),
    Buffer.concat([data, createHash("sha256").update(data).digest()]),
  );
  edit(folder);
  execFileSync("tar", ["-czf", "backup.tar.gz", "manifest.json", "snapshot.db", "files"], { cwd: folder });
  return join(folder, "backup.tar.gz");
}
const read = (path) => readBackup(path, new AbortController().signal);

describe("reading a backup", () => {
  it("refuses a damaged snapshot, a link, a newer format, and what is no archive", async () => {
    await assert.rejects(
      read(archive({ edit: (folder) => writeFileSync(join(folder, "snapshot.db"), "x", { flag: "r+" }) })),
      /snapshot.db is missing or damaged/,
    );
    await assert.rejects(
      read(archive({ edit: (folder) => symlinkSync("/etc", join(folder, "files/link")) })),
      /files\/link is not a plain file/,
    );
    await assert.rejects(read(archive({ changes: { format: 2 } })), /has format 2/);
    await assert.rejects(read(join(scratch({ text: "hello" }), "text")), /is not a usable backup/);
    await assert.rejects(read("/no/such/backup"), /is not a usable backup: there is no such file/);
  });
});

describe("restore's plan", () => {
  const path = archive();
  async function restore(nodesOf, options = {}) {
    const { caHash } = await read(path);
    const cluster = clusterOf(nodesOf({ state: { kubeadm: controlPlaneOf(caHash) } }));
    return planFor("restore", {
      ...cluster,
      running: undefined,
      vars: { restore_from: path, download_cache: "/cache" },
      probe: { readBackup: read },
      ...options,
    });
  }

  it("needs no API, and installs the backup's version only where a host is bare", async () => {
    const { hosts, warning } = await restore((ours) => ({ cp1: ours, cp2: { bare: true } }));
    assert.deepEqual([hosts.cp1.install, hosts.cp2.install.files.kubelet.version], [undefined, "1.34.3"]);
    assert.deepEqual(hosts.cp1.restoration.peers, {
      cp1: "https://192.0.2.1:2380",
      cp2: "https://192.0.2.2:2380",
    });
    assert.match(warning, /cp3: is a control plane in the backup/);
  });

  it("refuses another cluster's host, another version, and a control plane that it cannot stop", async () => {
    assert.match((await restore(() => ({ cp1: {} }))).refusal, /its CA is not the backup's/);
    assert.match(
      (await restore((ours) => ({ cp1: { ...ours, version: "1.35.0" } }))).refusal,
      /runs Kubernetes 1.35.0, but the backup is of 1.34.3/,
    );
    assert.match(
      (await restore((ours) => ({ cp1: ours, cp2: { dead: true } }))).refusal,
      /cp2: timed out. A restore needs every control plane/,
    );
    assert.match(
      (await restore((ours) => ({ cp1: ours, cp2: ours }), { limit: ["cp1"] })).refusal,
      /cp2: is outside the limit/,
    );
  });
});
