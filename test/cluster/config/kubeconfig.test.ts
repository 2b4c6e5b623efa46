import assert from "node:assert/strict";
import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, beforeEach, describe, it } from "mocha";
import { parse, stringify } from "yaml";
import { kubeconfig } from "../../../cluster/modules/kubeconfig.ts";
import { runModule } from "../../support/modules.ts";
import { ensurePackages } from "../../support/packages.ts";
import { scratch } from "../../support/scratch.ts";
import { certificateData } from "../fixtures.ts";

describe("the operator's kubeconfig", () => {
  let ca, dest;
  before(() => {
    ensurePackages({ openssl: "openssl" });
    ca = certificateData();
  });
  beforeEach(() => (dest = join(scratch(), "kube/config")));

  function write({ cluster = {}, user = {} } = {}) {
    const adminConf = stringify({
      clusters: [
        { name: "c", cluster: { server: "https://api:6443", "certificate-authority-data": ca, ...cluster } },
      ],
      users: [
        { name: "u", user: { "client-certificate-data": "Y2VydA==", "client-key-data": "a2V5", ...user } },
      ],
      contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
      "current-context": "x",
    });
    const host = { run: async () => ({ status: 0, stdout: Buffer.from(adminConf) }) };
    return runModule(host, kubeconfig, { via: ["host"], name: "prod", dest });
  }
  const contents = () => readFileSync(dest, "utf8");

  it("takes only the server, the inline CA and inline credentials", async () => {
    await write({ cluster: { "proxy-url": "http://x" }, user: { exec: { command: "x" }, tokenFile: "/x" } });
    const { clusters, users } = parse(contents());
    assert.deepEqual(Object.keys(clusters[0].cluster), ["server", "certificate-authority-data"]);
    assert.deepEqual(Object.keys(users[0].user), ["client-certificate-data", "client-key-data"]);
    await assert.rejects(write({ user: { "client-key-data": undefined, "client-key": "/x" } }), /inline/);
  });

  it("is private, stays so, and follows renewed credentials", async () => {
    await write();
    assert.equal((await write()).changed, false);
    chmodSync(dest, 0o644);
    await write();
    assert.equal(statSync(dest).mode & 0o777, 0o600);
    await write({ user: { "client-key-data": "bmV3" } });
    assert.match(contents(), /bmV3/);
  });

  it("never replaces another cluster's, or any other file", async () => {
    await write();
    const first = contents();
    await assert.rejects(
      write({ cluster: { "certificate-authority-data": certificateData() } }),
      /not this cluster's/,
    );
    assert.equal(contents(), first);
    writeFileSync(dest, "notes: [unclosed");
    await assert.rejects(write(), /not this cluster's/);
  });

  it("leaves the user's edits alone", async () => {
    await write();
    const edited = contents().replace("api:6443", "tunnel:6443");
    writeFileSync(dest, edited);
    assert.equal((await write()).changed, false);
    assert.equal(contents(), edited);
  });

  it("writes through a link", async () => {
    const folder = scratch({ real: "" });
    symlinkSync("real", (dest = join(folder, "link")));
    await write();
    assert.ok(lstatSync(dest).isSymbolicLink());
    assert.match(contents(), /current-context: prod/);
  });
});
