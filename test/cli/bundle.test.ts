import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { networkNeeds } from "../../cluster/networks/pins.ts";
import { debianProgram, DOCKER, push, startRegistry, tokenFor } from "../cluster/artifacts/registry.ts";
import { imagesFor, madeUpRelease } from "../cluster/artifacts/releases.ts";
import { certificate, daemon, filesHandler, serve, upstreamProxy } from "../cluster/artifacts/servers.ts";
import { hostState, sha256 } from "../cluster/fixtures.ts";
import { planFor } from "../cluster/operations/support.ts";
import { ARCH } from "../lab/images.ts";
import { keelson } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const LOGIN = Buffer.from("me:sesame").toString("base64");
/** bcrypt, of sesame. */
const HTPASSWD = "me:$2b$04$NkYmaU9AzeVXeiI.IGIRiefDDwErtDExJtzXV4ULSluq3Bo59eurK\n";

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
const namesIn = (folder, arch) =>
  manifestOf(folder)
    .images.filter((image) => image.arch === arch)
    .map(({ name }) => name)
    .sort();

describe("keelson bundle", () => {
  const { files, versionsFile } = madeUpRelease();
  const [storage, cache, made] = [scratch(), scratch(), scratch()];
  const mirrored = [];
  let open, registries, upstream, mirror, digest, first;

  const bundle = (folder, args = [], env = {}) =>
    keelson(["bundle", folder, "--versions-file", versionsFile, "--cache", cache, ...args], {
      env: { ...upstream.env, ...env },
    });
  const verify = (folder) => keelson(["bundle", "--verify", folder], { env: upstream.env });
  function copy() {
    const folder = scratch();
    cpSync(made, folder, { recursive: true });
    return folder;
  }
  async function succeeds(running) {
    const { status, stdout, stderr } = await running;
    assert.deepEqual([status, stderr], [0, ""]);
    return stdout;
  }
  async function fails(running, ...messages) {
    const { status, stdout, stderr } = await running;
    assert.equal(status, 1, stdout + stderr);
    for (const message of messages) assert.match(stdout + stderr, message);
  }

  before(async function () {
    this.timeout(600_000);
    const token = {
      realm: "https://auth.example.test/token",
      service: "hub",
      issuer: "tests",
      rootcertbundle: certificate().certPath,
    };
    const htpasswd = { realm: "tests", path: join(scratch({ htpasswd: HTPASSWD }), "htpasswd") };
    open = await startRegistry(storage);
    registries = await Promise.all(
      [undefined, { token }, { htpasswd }].map((auth) => startRegistry(storage, { auth, tls: true })),
    );
    files["auth.example.test/token"] = ({ url, headers }, response) => {
      const { service, scope } = Object.fromEntries(new URLSearchParams(url.split("?")[1]));
      const mayPull = !scope.includes("private") || headers.authorization === `Basic ${LOGIN}`;
      response.end(JSON.stringify({ token: tokenFor(service, mayPull ? scope : "repository:other:pull") }));
    };
    const [anonymous, hub, basic] = registries.map(({ port }) => port);
    upstream = await upstreamProxy(files, {
      "registry.k8s.io": anonymous,
      "registry-1.docker.io": hub,
      "basic.example.test": basic,
    });
    mirror = await serve(filesHandler(files, mirrored, ({ url }) => url.slice(1)));
    [digest] = await Promise.all([
      push(open, "team/app:1"),
      push(open, "library/nginx:latest", { types: DOCKER }),
      push(open, "team/private:1"),
      push(open, "team/single:1", { archs: [ARCH], indexed: false, types: DOCKER }),
      push(open, "team/mainframe:1", { archs: ["s390x"] }),
      ...imagesFor("1.40.1").map((name) => push(open, name)),
    ]);
    const list = join(
      scratch({ list: "\uFEFF# ours\r\nnginx  # from the hub\r\n\r\nteam/single:1\r\n" }),
      "list",
    );
    const own = ["--image", `team/app:1@${digest}`, "--images-from", list];
    first = await succeeds(bundle(made, ["--kube-version", "v1.40.1", "--arch", "amd64,arm64", ...own]));
  });
  after(async () => {
    for (const server of [upstream, mirror]) server?.close();
    await Promise.all([open, ...(registries ?? [])].map((registry) => registry?.stop()));
  });

  it("holds what kubeadm, restore and the user need, and preflight accepts it", async () => {
    assert.match(first, /holds Kubernetes 1.40.1 for amd64 and arm64: 14 files, 19 images/);
    assert.match(first, /warning: docker.io\/team\/single:1 is not built for linux\/a/);
    const own = ["library/nginx:latest", `team/app@${digest}`, "team/single:1"].map(
      (name) => `docker.io/${name}`,
    );
    assert.deepEqual(
      namesIn(made, ARCH),
      [...own, ...imagesFor("1.40.1").map((name) => `registry.k8s.io/${name}`)].sort(),
    );
    assert.match(readFileSync(join(made, "arm64/etcd.tar.gz"), "utf8"), /etcd-v2.3.0-linux-arm64/);
    assert.match(await succeeds(verify(made)), /is intact/);
    const { refusal, hosts } = await planFor("add_node", {
      hosts: [{ name: "cp", state: hostState(1, { arch: ARCH }) }],
      vars: { kube_version: "1.40.1", kube_versions_file: versionsFile, kube_bundle: made },
    });
    assert.deepEqual([refusal, hosts.cp.install.images.length], ["", 10]);
  });

  it("writes archives that containerd imports and unpacks under their full names", async () => {
    const root = scratch();
    const socket = join(root, "socket");
    const config = `version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt", "io.containerd.nri.v1.nri"]\n`;
    const places = ["--root", join(root, "root"), "--state", join(root, "state"), "--address", socket];
    const containerd = await daemon(
      [...(await debianProgram("containerd")), "--config", join(scratch({ config }), "config"), ...places],
      socket,
    );
    const [program, ...leading] = await debianProgram("ctr");
    const ctr = (...args) =>
      execFileSync(program, [...leading, "--address", socket, "-n", "k8s.io", "images", ...args], {
        encoding: "utf8",
      });
    try {
      for (const { path } of manifestOf(made).images.filter(({ arch }) => arch === ARCH)) {
        ctr("import", "--snapshotter", "native", join(made, path));
      }
      assert.deepEqual(
        new Set(ctr("list", "--quiet").trim().split("\n")),
        new Set([...namesIn(made, ARCH), "docker.io/team/app:1"]),
      );
      const unpacked = execFileSync("find", [root, "-name", "about", "-exec", "cat", "{}", "+"], {
        encoding: "utf8",
      });
      for (const name of [...imagesFor("1.40.1"), "library/nginx:latest", "team/app:1", "team/single:1"]) {
        assert.ok(unpacked.includes(`${name} for ${ARCH}`), name);
      }
    } finally {
      await containerd.stop();
    }
  });

  it("names every missing or damaged file, and mends them to the same bytes", async () => {
    const folder = copy();
    const [image] = manifestOf(folder).images;
    rmSync(join(folder, "amd64/kubelet"));
    for (const path of ["arm64/runc", image.path]) appendFileSync(join(folder, path), "rot");
    const { status, stdout } = await verify(folder);
    assert.deepEqual(
      [status, stdout],
      [1, `amd64/kubelet is missing\narm64/runc is damaged\n${image.path} is damaged\n`],
    );
    assert.equal((await succeeds(bundle(folder))).match(/added/g).length, 3);
    assert.deepEqual(manifestOf(folder), manifestOf(made));
  });

  it("keeps a file that the user put in, and never swaps upstream's in for it", async () => {
    const [folder, manifest] = [copy(), manifestOf(made)];
    const own = { path: "static.tar.gz", sha256: sha256("static") };
    Object.assign(
      manifest.files.find(({ component }) => component === "containerd"),
      own,
    );
    writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
    await fails(bundle(folder), /cannot fetch static.tar.gz again/);
    writeFileSync(join(folder, own.path), "static");
    // With nothing to add, it needs no server.
    const refusing = await serve((_request, response) => response.writeHead(403).end());
    await succeeds(bundle(folder, [], { HTTPS_PROXY: refusing.url }).finally(refusing.close));
    assert.equal(manifestOf(folder).files.at(-1).path, own.path);
  });

  it("finishes a bundle that failed midway, and extends it to another architecture", async () => {
    const [folder, fresh] = [scratch(), ["--cache", scratch()]];
    const path = "dl.k8s.io/release/v1.40.1/bin/linux/amd64/kubelet";
    const genuine = files[path];
    files[path] = "something else";
    await fails(
      bundle(folder, ["--kube-version", "1.40.1", "--image", "nginx", ...fresh]),
      /kubelet: its SHA-256 is/,
      /unfinished/,
    ).finally(() => (files[path] = genuine));
    await fails(verify(folder), /^kubelet for amd64 has not been added\nerror/);
    assert.match(await succeeds(bundle(folder, ["--arch", "arm64", ...fresh])), /14 files, 16 images/);
  });

  it("reports every bad image at once, and remembers none", async () => {
    const folder = copy();
    await fails(
      bundle(
        folder,
        ["team/typo:1", "team/mainframe:1", "team/private:1", "basic.example.test/team/app:1"].flatMap(
          (name) => ["--image", name],
        ),
      ),
      /team\/typo:1: .* 404/,
      /team\/mainframe:1 is not built for linux\/amd64 or linux\/arm64/,
      /team\/private:1: .* 401 .*\n.*docker login/,
      /basic.example.test\/team\/app:1: .* 401/,
    );
    assert.deepEqual(manifestOf(folder), manifestOf(made));
  });

  it("logs in for tokens and with basic authentication, from Docker's file and its helpers", async () => {
    const config = {
      auths: { "https://index.docker.io/v1/": { auth: LOGIN } },
      credHelpers: { "basic.example.test": "keys" },
    };
    const helper = `#!/bin/sh\n[ "$1 $(cat)" = "get basic.example.test" ] && echo '{"Username":"me","Secret":"sesame"}'`;
    const home = scratch({ "config.json": JSON.stringify(config), "docker-credential-keys": helper });
    chmodSync(join(home, "docker-credential-keys"), 0o755);
    const args = [
      "--image",
      "team/private:1",
      "--image",
      "basic.example.test/team/app:1",
      "--cache",
      scratch(),
    ];
    assert.match(
      await succeeds(bundle(copy(), args, { DOCKER_CONFIG: home, PATH: `${home}:${process.env.PATH}` })),
      /23 images/,
    );
  });

  it("refuses a layer and a manifest that the registry has altered", async () => {
    const stored = (id) =>
      join(storage, "docker/registry/v2/blobs/sha256", id.slice(7, 9), id.slice(7), "data");
    const [layered, listed] = await Promise.all(
      ["bad/layer:1", "bad/list:1"].map((name) => push(open, name, { archs: [ARCH], indexed: false })),
    );
    const [layer] = JSON.parse(readFileSync(stored(layered), "utf8")).layers;
    writeFileSync(stored(layer.digest), Buffer.alloc(layer.size));
    appendFileSync(stored(listed), " ");
    await fails(bundle(copy(), ["--image", "bad/layer:1"]), /blobs\/sha256:\w+: its SHA-256 is/);
    await fails(bundle(copy(), ["--image", `bad/list@${listed}`]), /has the digest sha256:\w+, not/);
  });

  it("takes files from a plain-http mirror, but its word only with --trust-mirror", async () => {
    const args = ["--kube-version", "1.40.1", "--mirror", mirror.url, "--cache", scratch()];
    await succeeds(bundle(scratch(), args));
    assert.deepEqual([mirrored.length, mirrored.filter((path) => /sha256|constants/.test(path))], [7, []]);

    const [folder, pulls] = [scratch(), ["--registry-mirror", open.url]];
    await fails(bundle(folder, [...args, ...pulls]), /is plain http/);
    upstream.requests.length = 0;
    await succeeds(bundle(folder, [...args, ...pulls, "--trust-mirror"]));
    assert.deepEqual(upstream.requests, []);
    assert.ok(namesIn(folder, "amd64").includes("registry.k8s.io/pause:3.10.2"));
  });

  it("takes an https mirror's word, unless it redirects to plain http", async () => {
    const prefix = "mirror.example.test/";
    for (const [path, contents] of Object.entries(files)) files[prefix + path] = contents;
    const sum = "dl.k8s.io/release/v1.40.1/bin/linux/amd64/kubectl.sha256";
    files[prefix + sum] = (_request, response) =>
      response.writeHead(302, { location: `${mirror.url}/${sum}` }).end();
    const { stderr } = await bundle(scratch(), ["--kube-version", "1.40.1", "--mirror", `https://${prefix}`]);
    assert.match(
      stderr,
      /^error: .*kubectl.sha256: it redirects from https to http:.*\n.*\nerror: Nothing was added/,
    );
  });

  it("names images after an image repository, with tags that are given", async () => {
    const names = imagesFor("1.40.0").map((name) => `k8s/${name.replace("coredns/", "")}`);
    await Promise.all(names.map((name) => push(open, name, { archs: ["amd64"] })));
    const folder = scratch();
    upstream.requests.length = 0;
    await succeeds(
      bundle(folder, [
        "--kube-version",
        "1.40.0",
        "--image-repository",
        "corp.example.test/k8s",
        "--registry-mirror",
        "corp.example.test=https://registry.k8s.io",
        "--etcd-tag",
        "3.7.2-0",
        "--coredns-tag",
        "v1.20.1",
      ]),
    );
    assert.deepEqual(namesIn(folder, "amd64"), names.map((name) => `corp.example.test/${name}`).sort());
    assert.deepEqual(
      upstream.requests.filter((path) => path.includes("constants")),
      [],
    );
  });

  it("adds a network's images, and holds its files to their pins", async () => {
    const [folder, needs] = [copy(), await networkNeeds("flannel", "amd64")];
    await Promise.all(needs.images.map((name) => push(open, name.replace(/^[^/]+\//, ""))));
    files[needs.files[0].url.replace("https://", "")] = "not the pinned manifest";
    const args = [
      "--network",
      "flannel",
      "--mirror",
      mirror.url,
      "--registry-mirror",
      "https://registry.k8s.io",
    ];
    await fails(bundle(folder, args), new RegExp(`, not ${needs.files[0].sha256}`));
    await fails(
      verify(folder),
      /^flannel for amd64 has not been added\nflannel for arm64 has not been added\nerror/,
    );
    assert.deepEqual(
      needs.images.filter((name) => !namesIn(folder, "arm64").includes(name)),
      [],
    );
  });

  it("refuses bad arguments, and folders that are something else", async () => {
    const other = scratch({ "notes.txt": "nginx\n  Not/An Image\n" });
    await Promise.all([
      fails(bundle(scratch()), /needs --kube-version/),
      fails(bundle(scratch(), ["--kube-version", "1.40"]), /must name a patch release/),
      fails(bundle(copy(), ["--kube-version", "1.40.0"]), /holds Kubernetes 1.40.1, not 1.40.0/),
      fails(bundle(copy(), ["--arch", "x86"]), /takes amd64 and arm64, not 'x86'/),
      fails(bundle(copy(), ["--network", "weave"]), /not 'weave'/),
      fails(bundle(copy(), ["--images-from", join(other, "notes.txt")]), /notes.txt:2:3/),
      fails(bundle(other, ["--kube-version", "1.40.1"]), /holds notes.txt, and is not a bundle/),
    ]);
    assert.ok(!existsSync(join(other, "manifest.json")));
  });
});
