// Pulls as the OCI distribution specification describes.
import { createHash } from "node:crypto";
import type { FromSchema } from "json-schema-to-ts";
import { KeelsonError } from "../../../engine/errors.ts";
import { parseDataFile } from "../../data-file.ts";
import type { Architecture } from "../../versions.ts";
import { getDocument, StatusError, type Authorizer, type Transfer } from "../transfer/http.ts";
import { registryAuthorizer } from "./authorizer.ts";
import type { Logins } from "./credentials.ts";
import { DOCKER_HUB, fullName, type Reference } from "./reference.ts";

const OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const ACCEPTED = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  OCI_MANIFEST,
  "application/vnd.docker.distribution.manifest.v2+json",
];

const TEXT = { type: "string" } as const;
const PLATFORM = { type: "object", properties: { os: TEXT, architecture: TEXT, variant: TEXT } } as const;
const DESCRIPTOR = {
  type: "object",
  properties: {
    digest: { type: "string", pattern: "^sha256:[0-9a-f]{64}$" },
    size: { type: "integer", minimum: 0 },
    platform: PLATFORM,
  },
  required: ["digest", "size"],
} as const;
const DESCRIPTORS = { type: "array", items: DESCRIPTOR } as const;
const MANIFEST = {
  type: "object",
  properties: { mediaType: TEXT, manifests: DESCRIPTORS, config: DESCRIPTOR, layers: DESCRIPTORS },
} as const;

type Fetched = { readonly bytes: Buffer; readonly document: FromSchema<typeof MANIFEST> };

export const sha256Of = (bytes: Buffer | string): string => createHash("sha256").update(bytes).digest("hex");

/** An image for one architecture, of which all but the layers has been fetched. */
export interface ResolvedImage {
  readonly mediaType: string;
  readonly manifest: Buffer;
  readonly config: Buffer;
  readonly layers: readonly { readonly url: string; readonly sha256: string; readonly size: number }[];
}

export interface RegistryAccess extends Transfer {
  readonly logins: Logins;
  /** URLs by the registry that each stands in for, or under `*`. A URL's path goes before the repository's. */
  readonly registryMirrors: ReadonlyMap<string, string>;
  readonly trustMirror?: boolean;
}

/** Of several builds for an architecture, only the baseline runs on every host. */
const runsOn = (arch: Architecture, { os, architecture, variant }: FromSchema<typeof PLATFORM> = {}) =>
  os === "linux" && architecture === arch && (!variant || variant === (arch === "amd64" ? "v1" : "v8"));

export class RemoteImage {
  readonly authorizer: Authorizer;
  readonly #reference: Reference;
  readonly #access: RegistryAccess;
  readonly #base: string;
  readonly #query: string;
  /** Read once, so that a tag which moves cannot give each architecture another release. */
  #top: Promise<Fetched> | undefined;

  constructor(reference: Reference, access: RegistryAccess) {
    const { registry, repository, digest } = reference;
    const mirror = access.registryMirrors.get(registry) ?? access.registryMirrors.get("*");
    const server = new URL(
      mirror ?? `https://${registry === DOCKER_HUB ? "registry-1.docker.io" : registry}`,
    );
    if (server.protocol === "http:" && !digest && !access.trustMirror) {
      throw new KeelsonError(
        `${server.origin} is plain http, so nothing proves that the images it gives for tags are genuine`,
        {
          hint: "Use https, or add --trust-mirror.",
        },
      );
    }
    const prefix = server.pathname.replace(/^\/v2(?=\/|$)/, "").split("/");
    const path = [...prefix.filter(Boolean), repository].join("/");
    this.#reference = reference;
    this.#access = access;
    this.#base = `${server.origin}/v2/${path}`;
    // As containerd does, for a mirror of several registries.
    this.#query = mirror ? `?ns=${encodeURIComponent(registry)}` : "";
    this.authorizer = registryAuthorizer(path, access.logins, access);
  }

  #url(kind: "manifests" | "blobs", id: string): string {
    return `${this.#base}/${kind}/${id}${this.#query}`;
  }

  async #read(kind: "manifests" | "blobs", id: string): Promise<Buffer> {
    const url = this.#url(kind, id);
    const isDigest = id.startsWith("sha256:");
    const { headers, bytes } = await getDocument(url, {
      ...this.#access,
      authorizer: this.authorizer,
      headers: kind === "manifests" ? { accept: ACCEPTED.join(", ") } : {},
      unverified: !isDigest,
    });
    const expected = isDigest ? id : headers["docker-content-digest"];
    const found = `sha256:${sha256Of(bytes)}`;
    if (expected !== undefined && expected !== found) {
      throw new KeelsonError(`${url} has the digest ${found}, not ${String(expected)}`);
    }
    return bytes;
  }

  async #readManifest(id: string): Promise<Fetched> {
    const bytes = await this.#read("manifests", id);
    return { bytes, document: parseDataFile(bytes, this.#url("manifests", id), MANIFEST) };
  }

  async #resolve(arch: Architecture): Promise<ResolvedImage | undefined> {
    const { digest, tag = "latest" } = this.#reference;
    let { bytes, document } = await (this.#top ??= this.#readManifest(digest ?? tag));
    while (document.manifests) {
      const entry = document.manifests.find(({ platform }) => runsOn(arch, platform));
      if (!entry) return undefined;
      ({ bytes, document } = await this.#readManifest(entry.digest));
    }
    if (!document.config || !document.layers)
      throw new KeelsonError("it is not an OCI or Docker schema 2 image");
    const config = await this.#read("blobs", document.config.digest);
    if (!runsOn(arch, parseDataFile(config, "its configuration", PLATFORM))) return undefined;
    const layers = document.layers.map(({ digest, size }) => ({
      url: this.#url("blobs", digest),
      sha256: digest.slice("sha256:".length),
      size,
    }));
    return { mediaType: document.mediaType ?? OCI_MANIFEST, manifest: bytes, config, layers };
  }

  /** Nothing, if it is not built for that architecture. */
  async resolve(arch: Architecture): Promise<ResolvedImage | undefined> {
    try {
      return await this.#resolve(arch);
    } catch (cause) {
      if (!(cause instanceof KeelsonError)) throw cause;
      throw new KeelsonError(`${fullName(this.#reference)}: ${cause.message}`, {
        cause,
        hint: hintFor(cause),
      });
    }
  }
}

function hintFor({ cause }: Error): string | undefined {
  if (!(cause instanceof StatusError)) return cause instanceof Error ? hintFor(cause) : undefined;
  return [401, 403].includes(cause.status)
    ? "Check the image's name, then log in with docker login or give --registry-auth."
    : undefined;
}
