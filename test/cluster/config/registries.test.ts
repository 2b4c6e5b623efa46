import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "mocha";
import { parse } from "smol-toml";
import { passwordsIn } from "../../../cluster/config/passwords.ts";
import { misspellings } from "../../../cluster/rules/spelling.ts";
import { awkward } from "../../support/awkward.ts";
import { fc } from "../../support/properties.ts";
import { scratch } from "../../support/scratch.ts";
import { bundleFolder, certificateData } from "../fixtures.ts";
import { clusterOf, planFor, VIP } from "../operations/support.ts";

const FOLDER = "/etc/containerd/certs.d";
const IMAGES = "io.containerd.cri.v1.images";
const [kube_bundle, ca] = [bundleFolder(), Buffer.from(certificateData(), "base64").toString()];
const NEW = { bare: true, unlisted: true };

/** What add_node would give the new host `w`. */
async function planned(vars, others = {}) {
  const cluster = clusterOf({ cp: {}, w: NEW, ...others });
  const { hosts, refusal, warning } = await planFor("add_node", {
    ...cluster,
    vars: { kube_bundle, ...vars },
  });
  const { configuration = [], proxy } = hosts?.w.install ?? {};
  const files = Object.fromEntries(configuration.map(({ path, content }) => [path, content]));
  return { refusal, warning, proxy, configuration, files };
}

const fileOf = (text) => join(scratch({ "ca.pem": text }), "ca.pem");
const toml = (text) => JSON.parse(JSON.stringify(parse(text)));

describe("registries", () => {
  it("gives the mirrors for all to an entry that names none", async () => {
    const registries = {
      "*": { mirrors: ["https://a.test", "https://b.test/v2/cache"], fallback: false },
      "b.test": { ca },
      "own.test": { mirrors: [] },
    };
    const { files } = await planned({ registries });
    const capabilities = ["pull", "resolve"];
    const expected = {
      server: "https://b.test/v2/cache",
      capabilities,
      ca: `${FOLDER}/b.test/ca.crt`,
      override_path: true,
      host: { "https://a.test": { capabilities } },
    };
    for (const name of ["_default", "b.test"])
      assert.deepEqual(toml(files[`${FOLDER}/${name}/hosts.toml`]), expected);
    assert.deepEqual(toml(files[`${FOLDER}/own.test/hosts.toml`]), { host: {} });
  });

  it("writes only the certificates of a ca, however they were saved", async () => {
    const key = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n";
    const saved = `\ufeff${key}${ca}subject=x\n${ca}`.replaceAll("\n", "\r\n  ");
    for (const given of [saved, fileOf(saved)]) {
      const { files } = await planned({ registries: { "a.test": { ca: given } } });
      assert.equal(files[`${FOLDER}/a.test/ca.crt`], ca + ca);
    }
  });

  it("keeps any password as text, in private files only, and knows it for masking", () =>
    fc.assert(
      fc.asyncProperty(awkward, async (text) => {
        const password = `s3cret${text}`;
        const vars = {
          registries: { "a.test": { username: text, password } },
          http_proxy: `http://me:${encodeURIComponent(password)}@proxy.test:3128`,
        };
        const { files, configuration, proxy } = await planned(vars);
        const { configs } = toml(files["/etc/containerd/config.toml"]).plugins[IMAGES].registry;
        assert.deepEqual(configs, { "a.test": { auth: { username: text, password } } });
        assert.equal(decodeURIComponent(new URL(proxy.https_proxy).password), password);
        assert.match(files["/etc/containerd/proxy.env"], /^([A-Z_]+="[^"\\$`\s]+"\n){3}$/);
        for (const { content, secret } of configuration) assert.ok(secret || !content.includes("s3cret"));
        for (const form of [password, encodeURIComponent(password)])
          assert.ok(passwordsIn(vars).includes(form));
      }),
      { numRuns: 30 },
    ));

  const only = (entry, name = "a.test") => ({ registries: { [name]: entry } });
  const inline = { containerd_config: { plugins: { [IMAGES]: { registry: { mirrors: {} } } } } };
  for (const [vars, message] of [
    [only({}, "../../etc"), /'..\/..\/etc', which is not HOST/],
    [only({}, "https://a.test"), /which is not HOST/],
    [only({}, "index.docker.io"), /images call docker.io/],
    [only({ username: "u", password: "s3cret" }, "*"), /may not set password, username/],
    [only({ mirror: "https://b.test" }), /has no variable 'mirror'/],
    [only({ mirrors: ["b.test"] }), /mirror 'b.test', which is not http/],
    [only({ mirrors: ["https://u:s3cret@b.test"] }), /credentials in its URL/],
    [only({ mirrors: ["http://b.test", "http://b.test"] }), /a mirror twice/],
    [only({ fallback: false }), /neither mirrors nor a fallback/],
    [only({ password: "s3cret" }), /needs both/],
    [only({ username: "u", password: 83 }), /password.* must be a string/],
    [only({ ca: "absent.pem" }), /absent.pem: there is no such file/],
    [only({ ca: fileOf("") }), /must be certificates in PEM/],
    [only({ ca, plain_http: true }), /plain_http would not use/],
    [{ ...only({ plain_http: true }), ...inline }, /would ignore registries/],
    [{ http_proxy: "me:s3cret@proxy.test:3128" }, /http_proxy must be http/],
    [{ no_proxy: ['a"\nX=1'] }, /not one name, address or range/],
  ]) {
    it(`refuses ${message.source}`, async () => {
      const { refusal } = await planned(vars);
      assert.match(refusal, message);
      assert.doesNotMatch(refusal, /s3cret/);
    });
  }

  it("warns that a containerd which is not Keelson's gets none of it", async () => {
    const cluster = clusterOf({ cp: { state: { containerd: { version: "2.1.9", isOurs: false } } } });
    const { warning } = await planFor("reconfigure", { ...cluster, vars: only({ plain_http: true }) });
    assert.match(warning, /cp: its containerd is not Keelson's, and will not get registries/);
  });
});

describe("the proxy", () => {
  const vars = { http_proxy: "http://proxy.test:3128/", no_proxy: "*.corp.test, 198.51.100.0/24" };

  it("leaves out the cluster's own ranges, endpoint and names, and names no other node", async () => {
    const { proxy, files } = await planned(vars);
    const own = `localhost,127.0.0.1,::1,w,192.0.2.2,192.0.2.0/24,10.244.0.0/16,10.96.0.0/12,${VIP},.svc,.cluster.local`;
    assert.deepEqual(proxy, {
      http_proxy: "http://proxy.test:3128",
      https_proxy: "http://proxy.test:3128",
      no_proxy: `${own},.corp.test,198.51.100.0/24`,
    });
    assert.deepEqual((await planned(vars, { another: NEW })).files, files);
  });

  it("is the same for add_node and reconfigure", async () => {
    const { hosts } = await planFor("reconfigure", { ...clusterOf({ cp: {}, w: {} }), vars });
    const { proxy, configuration } = await planned(vars);
    assert.deepEqual([hosts.w.install.proxy, hosts.w.install.configuration], [proxy, configuration]);
  });

  it("may be set for https alone", async () => {
    assert.deepEqual(misspellings(["https_proxy"]), {});
    assert.deepEqual(Object.keys((await planned({ https_proxy: "http://p.test" })).proxy), [
      "https_proxy",
      "no_proxy",
    ]);
  });
});
