// The `registries` setting, as containerd's certs.d folder and credentials.
import { X509Certificate } from "node:crypto";
import { stringify } from "smol-toml";
import type { HostFile } from "../plan.ts";
import type { NodeSettings } from "../settings.ts";

export type Registries = NodeSettings["registries"];

export const REGISTRY_FOLDER = "/etc/containerd/certs.d";
const ANY = "*";
const DOCKER_HUB = "registry-1.docker.io";

const HOST = String.raw`[a-z0-9](?:[a-z0-9.-]{0,240}[a-z0-9])?(?::[1-9]\d{0,4})?`;
const NAME = new RegExp(`^${HOST}$`);
const MIRROR = new RegExp(String.raw`^https?://(${HOST})((?:/[\w.~-]+)*)/?$`);
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

const serverOf = (name: string) => (name === "docker.io" ? DOCKER_HUB : name);
const folderOf = (name: string) => `${REGISTRY_FOLDER}/${name === ANY ? "_default" : name}`;

/** Only the certificates, however they were indented. A key that came along must not reach a readable file. */
const certificatesIn = (pem: string) =>
  (pem.match(CERTIFICATE) ?? [pem])
    .map((block) => new X509Certificate(block.replace(/^[ \t]+/gm, "")).toString())
    .join("");

function isCertificates(pem: string): boolean {
  try {
    return certificatesIn(pem) !== "";
  } catch {
    return false;
  }
}

/** The registry's own entry, with what it leaves to the entry for all. */
function routeOf(name: string, registries: Registries) {
  const [own, any] = [registries[name], registries[ANY]];
  const mirrors = own?.mirrors ?? any?.mirrors ?? [];
  return { mirrors, fallback: own?.fallback ?? (own?.mirrors ? true : (any?.fallback ?? true)) };
}

export function* registryFaults(registries: Registries): Generator<string> {
  for (const [name, entry] of Object.entries(registries)) {
    const { username, password, ca, mirrors = [] } = entry;
    const place = `registries.${name}`;
    if (name === ANY) {
      const others = Object.keys(entry).filter((key) => key !== "mirrors" && key !== "fallback");
      if (others.length > 0) yield `${place} may not set ${others.join(", ")}: give the mirror an entry`;
    } else if (!NAME.test(name)) {
      yield `registries has '${name}', which is not HOST or HOST:PORT in lower case, as in an image's name`;
    } else if (name === DOCKER_HUB || name === "index.docker.io") {
      yield `registries has '${name}', which images call docker.io`;
    }
    for (const mirror of mirrors.filter((url) => !MIRROR.test(url))) {
      yield mirror.includes("@")
        ? `${place} has a mirror with credentials in its URL: give the mirror an entry with username and password`
        : `${place} has the mirror '${mirror}', which is not http(s)://HOST[:PORT][/PATH] with a lower-case host`;
    }
    if (new Set(mirrors).size < mirrors.length) yield `${place} has a mirror twice`;
    if (entry.fallback === false && routeOf(name, registries).mirrors.length === 0) {
      yield `${place} has neither mirrors nor a fallback`;
    }
    if ((username ?? password) !== undefined && !(username && password)) {
      yield `${place} needs both a username and a password`;
    }
    if (ca !== undefined && entry.plain_http) yield `${place} has a ca, which plain_http would not use`;
    if (ca !== undefined && !isCertificates(ca)) {
      yield `${place}.ca must be certificates in PEM, or a file of them`;
    }
  }
}

function hostsToml(name: string, registries: Registries): string {
  const trustOf = (host: string) =>
    Object.hasOwn(registries, host) && registries[host]?.ca ? { ca: `${folderOf(host)}/ca.crt` } : {};
  const { mirrors, fallback } = routeOf(name, registries);
  const hosts = mirrors.map((url) => {
    const [, host = "", path = ""] = MIRROR.exec(url) ?? [];
    // Harbor's and ECR's caches have the project after /v2, where containerd would add another.
    const options = { ...trustOf(host), ...(path.includes("/v2/") && { override_path: true }) };
    return [url, { capabilities: ["pull", "resolve"], ...options }] as const;
  });
  // containerd tries `server` last, and takes the image's own registry for it if there is none.
  const origin = registries[name]?.plain_http ? `http://${serverOf(name)}` : undefined;
  const [server, options] = (fallback ? undefined : hosts.pop()) ?? [origin, trustOf(name)];
  // Before 2.0, it ignores a file that lacks this table.
  return stringify({ server, ...options, host: Object.fromEntries(hosts) });
}

export const registryFiles = (registries: Registries): Omit<HostFile, "service">[] =>
  Object.entries(registries).flatMap(([name, { ca, mirrors, fallback, plain_http }]) =>
    (ca ?? mirrors ?? fallback ?? plain_http) === undefined
      ? []
      : [
          ...(ca ? [{ path: `${folderOf(name)}/ca.crt`, content: certificatesIn(ca) }] : []),
          { path: `${folderOf(name)}/hosts.toml`, content: hostsToml(name, registries) },
        ],
  );

/**
 * The CRI plugin's `registry.configs`. containerd deprecates it, but has no other way for a node to log in:
 * a header in hosts.toml would override pods' pull secrets, and the sandbox image has none of those.
 */
export const registryLogins = (registries: Registries) =>
  Object.fromEntries(
    Object.entries(registries).flatMap(([name, { username, password }]) =>
      username ? [[serverOf(name), { auth: { username, password } }] as const] : [],
    ),
  );
