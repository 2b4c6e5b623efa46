// Debian's docker-registry, and small images for it.
import { execFileSync } from "node:child_process";
import { createPrivateKey, sign, X509Certificate } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { unpackedPackages } from "../../lab/debian.ts";
import { scratch } from "../../support/scratch.ts";
import { sha256 } from "../fixtures.ts";
import { certificate, daemon, freePort } from "./servers.ts";

const OCI = {
  index: "application/vnd.oci.image.index.v1+json",
  manifest: "application/vnd.oci.image.manifest.v1+json",
  config: "application/vnd.oci.image.config.v1+json",
  layer: "application/vnd.oci.image.layer.v1.tar+gzip",
};
export const DOCKER = {
  index: "application/vnd.docker.distribution.manifest.list.v2+json",
  manifest: "application/vnd.docker.distribution.manifest.v2+json",
  config: "application/vnd.docker.container.image.v1+json",
  layer: "application/vnd.docker.image.rootfs.diff.tar.gzip",
};

/** A command line that runs it unpacked. Installed, these packages would start services on the machine. */
export async function debianProgram(name) {
  const root = await unpackedPackages("registry", [
    "docker-registry",
    "apache2-utils",
    "containerd",
    "busybox-static",
  ]);
  const libraries = join(root, `usr/lib/${process.arch === "x64" ? "x86_64" : "aarch64"}-linux-gnu`);
  const loader = readdirSync(libraries).find((file) => file.startsWith("ld-linux"));
  return [join(libraries, loader), "--library-path", libraries, join(root, "usr/bin", name)];
}

/** Registries that are given the same `storage` serve the same images. */
export async function startRegistry(storage, { auth, tls = false } = {}) {
  const registry = await debianProgram("docker-registry");
  const port = await freePort();
  const { certPath, keyPath } = certificate();
  const config = {
    version: "0.1",
    log: { level: "error", accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: storage } },
    http: { addr: `127.0.0.1:${port}`, tls: tls ? { certificate: certPath, key: keyPath } : undefined },
    auth,
  };
  const path = join(scratch({ "config.yml": JSON.stringify(config) }), "config.yml");
  return { port, url: `http://127.0.0.1:${port}`, ...(await daemon([...registry, "serve", path], port)) };
}

/** What a token server hands out, signed with `certificate()`. */
export function tokenFor(service, scope) {
  const { cert, key } = certificate();
  const [type, name, action] = scope.split(":");
  const now = Math.floor(Date.now() / 1000);
  const signed = [
    { typ: "JWT", alg: "ES256", x5c: [new X509Certificate(cert).raw.toString("base64")] },
    {
      iss: "tests",
      aud: service,
      nbf: now - 60,
      exp: now + 600,
      access: [{ type, name, actions: [action] }],
    },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const signature = sign("sha256", Buffer.from(signed), {
    key: createPrivateKey(key),
    dsaEncoding: "ieee-p1363",
  });
  return `${signed}.${signature.toString("base64url")}`;
}

/** Pushes an image whose file /about holds `NAME for ARCH`, or `contents`. Gives its digest. */
export async function push(
  { url },
  name,
  { archs = ["arm64", "amd64"], types = OCI, indexed = true, contents } = {},
) {
  const [repository, tag] = name.split(":");
  async function send(method, to, body, type = "application/octet-stream") {
    const response = await fetch(to, { method, body, headers: { "content-type": type } });
    if (!response.ok) throw new Error(`${to}: ${await response.text()}`);
    return response;
  }
  const descriptor = (mediaType, bytes) => ({
    mediaType,
    digest: `sha256:${sha256(bytes)}`,
    size: bytes.length,
  });
  async function blob(type, bytes) {
    const { headers } = await send("POST", `${url}/v2/${repository}/blobs/uploads/`);
    await send("PUT", `${headers.get("location")}&digest=sha256:${sha256(bytes)}`, bytes);
    return descriptor(type, bytes);
  }
  async function manifest(mediaType, fields, reference) {
    const text = JSON.stringify({ schemaVersion: 2, mediaType, ...fields });
    const described = descriptor(mediaType, text);
    await send("PUT", `${url}/v2/${repository}/manifests/${reference ?? described.digest}`, text, mediaType);
    return described;
  }
  async function image(architecture) {
    const folder = scratch({ about: contents?.() ?? `${name} for ${architecture}` });
    const tar = execFileSync("tar", ["-cC", folder, "about"], { maxBuffer: Infinity });
    const platform = { os: "linux", architecture };
    const rootfs = { type: "layers", diff_ids: [`sha256:${sha256(tar)}`] };
    const config = await blob(types.config, JSON.stringify({ ...platform, rootfs }));
    const layers = [await blob(types.layer, gzipSync(tar, { level: 0 }))];
    return { ...(await manifest(types.manifest, { config, layers }, indexed ? undefined : tag)), platform };
  }
  const manifests = await Promise.all(archs.map(image));
  return (indexed ? await manifest(types.index, { manifests }, tag) : manifests[0]).digest;
}
