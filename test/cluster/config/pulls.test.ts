// Real containerds pull through CRI from Debian's docker-registry, with the files that Keelson gives them.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { containerdFiles } from "../../../cluster/config/containerd.ts";
import { proxyEnvironment } from "../../../cluster/config/proxy.ts";
import { builtinRolesFolder } from "../../../cluster/folders.ts";
import { pullImages } from "../../../cluster/host/images.ts";
import { kubeFiles } from "../../../cluster/modules/files.ts";
import { readSettings } from "../../../cluster/rules/settings.ts";
import { quote } from "../../../engine/transport/script.ts";
import { run, waitFor } from "../../lab/commands.ts";
import { containerd2, unpackedPackages } from "../../lab/debian.ts";
import { labBundle } from "../../lab/lab.ts";
import { ARCH } from "../../lab/images.ts";
import { runModule } from "../../support/modules.ts";
import { hostWith } from "../lab-tools.ts";

const PASSWORD = `s3cret "q" 'x' \\ $HOME %i #@/: é`;
const LOGIN = { username: "puller", password: PASSWORD };
const [OPEN, TLS, PLAIN, DEBS] = [5000, 5001, 5002, 5003];
const IMAGES = [
  ...["apiserver", "controller-manager", "scheduler"].map((name) => `kube-${name}:v1.34.3`),
  "pause:3.10.1",
];

/** Registries over one store: an open one, and others that want the login, with and without TLS. */
const startServers = (htpasswd) => `set -e
  mkdir -p /srv/registry /srv/debs/root/DEBIAN; cd /srv/registry
  echo ${quote(htpasswd)} >htpasswd
  echo 127.0.0.1 localhost >/etc/hosts
  echo "$(hostname -I) mirror.test registry-1.docker.io" >>/etc/hosts
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=mirror \\
    -addext subjectAltName=DNS:mirror.test,DNS:behind-proxy.test,DNS:registry-1.docker.io
  serve() {
    echo "{version: 0.1, storage: {filesystem: {rootdirectory: /srv/registry}}, http: {addr: ':$1', $2}, $3}" >$1.yml
    systemd-run docker-registry serve $PWD/$1.yml
  }
  auth="auth: {htpasswd: {realm: test, path: $PWD/htpasswd}}" tls="tls: {certificate: $PWD/cert, key: $PWD/key}"
  serve ${OPEN}; serve ${TLS} "$tls" "$auth"; serve 443 "$tls" "$auth"; serve ${PLAIN} "" "$auth"

  cd /srv/debs
  printf '%s\\n' 'Package: kt-nft' 'Version: 1' 'Architecture: all' 'Maintainer: none' 'Description: test' |
    tee Packages >root/DEBIAN/control
  dpkg-deb -Znone -b root kt.deb
  printf 'Filename: ./kt.deb\\nSize: %s\\nSHA256: %.64s\\n' "$(stat -c %s kt.deb)" "$(sha256sum kt.deb)" >>Packages
  rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
  echo 'deb [trusted=yes] http://behind-proxy.test:${DEBS} ./' >/etc/apt/sources.list
  systemd-run /opt/busybox httpd -f -p ${DEBS} -h /srv/debs
  for port in ${[OPEN, TLS, 443, PLAIN, DEBS].join(" ")}; do until ss -ltn | grep -q ":$port "; do sleep 0.1; done; done

  ln -sf /opt/1/* /usr/local/bin; systemctl start containerd
  ctr images import --no-unpack /opt/pause.tar
  for image in ${IMAGES.join(" ")}; do
    ctr images push --plain-http localhost:${OPEN}/k8s/$image registry.k8s.io/pause:3.10.1
  done`;

describe("registries and the proxy, on a real host", function () {
  this.timeout(600_000);
  let lab, machine, host, destroy, ca, proxyUrl;
  let proxyLog = "";

  before(async () => {
    const [bundle, tools, next] = await Promise.all([
      labBundle("1.34.3"),
      unpackedPackages("registry", ["docker-registry", "apache2-utils", "containerd", "busybox-static"]),
      containerd2(),
    ]);
    const programs = Object.entries({ 1: tools, 2: next }).flatMap(([major, root]) =>
      ["containerd", "ctr"].map((name) => [`opt/${major}/${name}`, join(root, "usr/bin", name)]),
    );
    ({ lab, machine, host, destroy } = await hostWith("pulls", {
      ...Object.fromEntries(programs),
      "usr/bin/docker-registry": join(tools, "usr/bin/docker-registry"),
      "opt/busybox": join(tools, "usr/bin/busybox"),
      "opt/kubeadm": join(bundle, ARCH, "kubeadm"),
      "opt/pause.tar": join(bundle, ARCH, "images/pause.tar"),
    }));
    const unit = readFileSync(join(builtinRolesFolder, "containerd/files/containerd.service"), "utf8");
    await machine.run(`echo ${quote(unit)} >/etc/systemd/system/containerd.service`);
    await machine.run(
      startServers(await run(["chroot", tools, "htpasswd", "-nbB", LOGIN.username, PASSWORD])),
    );
    ca = await machine.run("cat /srv/registry/cert");

    proxyUrl = `http://me:${PASSWORD}@${lab.hub.address}:3128`;
    void lab.exec([process.execPath, join(import.meta.dirname, "proxy-server.js")], {
      env: { LISTEN: lab.hub.address, TARGET: machine.address, LOGIN: `me:${PASSWORD}` },
      onOutput: (output) => (proxyLog = output),
    });
    await waitFor("the proxy", () => proxyLog.includes("listening"));
  });
  after(() => destroy?.());

  function settingsOf(given) {
    const { cluster, nodes, problems } = readSettings(new Map([["node1", given]]));
    assert.deepEqual(problems, []);
    const own = { address: machine.address, network: "10.77.0.0/24" };
    const node = nodes.get("node1");
    return { node, proxy: proxyEnvironment({ settings: node, own }, cluster, {}) };
  }

  /** As reconfigure does it, which fails unless every CRI plugin loads. */
  async function configure(version, given) {
    const { node, proxy } = settingsOf(given);
    const owned = containerdFiles({ version, pauseImage: "pause:1", proxy }, node);
    return runModule(host, kubeFiles, { owned, restart_timeout: 60 }, { diff: true });
  }

  async function pull(registry) {
    const config = {
      apiVersion: "kubeadm.k8s.io/v1beta4",
      kind: "ClusterConfiguration",
      kubernetesVersion: "v1.34.3",
      imageRepository: `${registry}/k8s`,
      dns: { disabled: true },
      proxy: { disabled: true },
      etcd: { external: { endpoints: ["http://127.0.0.1:2379"] } },
    };
    await pullImages(host, "/opt/kubeadm", JSON.stringify(config));
    const held = await machine.run("ctr --namespace k8s.io images list --quiet");
    for (const image of IMAGES) assert.ok(held.includes(`${registry}/k8s/${image}`), held);
  }

  const failsWith = (pattern) => (error) =>
    pattern.test(error.result.stderr) || assert.fail(error.result.stderr);

  for (const major of [1, 2]) {
    describe(`containerd ${major}`, () => {
      let version;
      before(async () => {
        await machine.run(`systemctl stop containerd; rm -rf /var/lib/containerd/* /etc/containerd/config.toml
          ln -sf /opt/${major}/* /usr/local/bin`);
        [version] = /\d+\.\d+\.\d+/.exec(await machine.run("containerd --version"));
        assert.ok(version.startsWith(`${major}.`), version);
      });

      it("honours mirrors, certificates and credentials", async () => {
        await configure(version, {
          registries: {
            "registry.k8s.io": { mirrors: ["http://mirror.test:1", `https://mirror.test:${TLS}`] },
            "only.test": { mirrors: [`https://mirror.test:${TLS}/`], fallback: false },
            [`mirror.test:${TLS}`]: { ca, ...LOGIN },
            [`mirror.test:${PLAIN}`]: { plain_http: true, ...LOGIN },
            "docker.io": { ca, ...LOGIN },
            "mirror.test": { ca, username: LOGIN.username, password: "wrong" },
          },
        });
        const direct = [`mirror.test:${TLS}`, `mirror.test:${PLAIN}`, "docker.io"];
        for (const registry of ["registry.k8s.io", "only.test", ...direct]) await pull(registry);
        await assert.rejects(pull("mirror.test"), failsWith(/401 Unauthorized/));
      });

      it("gives the default mirrors to a registry that has lost its entry", async () => {
        await machine.run(
          "ctr --namespace k8s.io images remove $(ctr --namespace k8s.io images list --quiet)",
        );
        await configure(version, { registries: { "*": { mirrors: [`http://mirror.test:${OPEN}`] } } });
        await pull("only.test");
      });

      it("pulls through the proxy, except from its own network, and shows no password", async () => {
        const registries = {
          [`behind-proxy.test:${TLS}`]: { ca, ...LOGIN },
          [`${machine.address}:${PLAIN}`]: { plain_http: true, ...LOGIN },
        };
        const result = await configure(version, { registries, http_proxy: proxyUrl });
        const start = proxyLog.length;
        for (const registry of Object.keys(registries)) await pull(registry);
        const asked = new Set(proxyLog.slice(start).trim().split("\n"));
        assert.deepEqual([...asked], [`CONNECT behind-proxy.test:${TLS}`]);

        assert.doesNotMatch(JSON.stringify(result), /s3cret/);
        const visible =
          await machine.run(`systemctl show containerd; ps -eww -o args; journalctl --unit containerd
          runuser -u lab -- grep -rs s3cre[t] /etc/containerd /etc/systemd /var/lib/keelson /var/log/keelson /run/keelson || true`);
        assert.doesNotMatch(visible, /s3cret/);
        assert.equal((await configure(version, { registries, http_proxy: proxyUrl })).changed, false);
      });
    });
  }

  async function runRoles(roles, vars) {
    const playbook = join(lab.folder, "site.yml");
    writeFileSync(playbook, JSON.stringify([{ hosts: "all", gather_facts: false, ...roles }]));
    return lab.keelson(["run", "-i", lab.writeInventory({ vars }), playbook, "-vvv", "--diff"]);
  }

  it("installs packages through the proxy, and masks its password from preflight on", async () => {
    const given = { http_proxy: proxyUrl, registries: { "docker.io": LOGIN } };
    const kube_host = { install: { packages: ["kt-nft"], proxy: settingsOf(given).proxy } };
    const shown = ["http_proxy", "registries", "kube_host"].map((name) => ({ debug: { var: name } }));
    const play = { pre_tasks: [{ kube_settings: {} }, ...shown], roles: ["host_packages"] };
    const { status, output } = await runRoles(play, { ...given, kube_host });
    assert.equal(status, 0, output);
    assert.equal(await machine.run("dpkg-query --show kt-nft"), "kt-nft\t1");
    assert.match(output, /me:\*+@/);
    assert.doesNotMatch(output, /s3cret/);
  });
});
