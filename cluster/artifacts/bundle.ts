import { isAbsolute, join, normalize } from "node:path";
import type { FromSchema } from "json-schema-to-ts";
import { KeelsonError } from "../../engine/errors.ts";
import { stat } from "../../engine/files.ts";
import { readDataFile, SHA256 } from "../data-file.ts";
import { ARCHITECTURES } from "../versions.ts";

const TEXT = { type: "string", minLength: 1 } as const;
const STORED = { arch: TEXT, path: TEXT, sha256: SHA256 } as const;
const IMAGE_NAME = { type: "string", pattern: "^\\w[\\w.:/@-]*$" } as const;
const ARCH = { type: "string", enum: ARCHITECTURES } as const;

const IMAGE_TAGS = {
  type: "object",
  description: "What this patch release's kubeadm asks for.",
  properties: { etcd: TEXT, coredns: TEXT, pause: TEXT },
  required: ["etcd", "coredns", "pause"],
} as const;

const RECIPE = {
  type: "object",
  description:
    "What `keelson bundle` is to put in it. Written first, so that an unfinished bundle shows as such.",
  properties: {
    architectures: { type: "array", items: ARCH },
    imageRepository: TEXT,
    etcdTag: TEXT,
    corednsTag: TEXT,
    networks: { type: "array", items: TEXT },
    files: {
      type: "array",
      items: { type: "object", properties: { component: TEXT, arch: ARCH }, required: ["component", "arch"] },
    },
    images: {
      type: "array",
      items: { type: "object", properties: { name: IMAGE_NAME, arch: ARCH }, required: ["name", "arch"] },
    },
  },
  required: ["architectures", "imageRepository", "networks", "files", "images"],
} as const;

const MANIFEST = {
  type: "object",
  properties: {
    format: { const: 1 },
    kubernetes: TEXT,
    imageTags: IMAGE_TAGS,
    recipe: RECIPE,
    files: {
      type: "array",
      items: {
        type: "object",
        properties: {
          component: TEXT,
          version: { type: "string", pattern: "^\\d+\\.\\d+\\.\\d+" },
          ...STORED,
        },
        required: ["component", "version", "arch", "path", "sha256"],
      },
    },
    images: {
      type: "array",
      items: {
        type: "object",
        properties: { name: IMAGE_NAME, ...STORED },
        required: ["name", "arch", "path", "sha256"],
      },
    },
  },
  required: ["format", "kubernetes", "files", "images"],
} as const;

export type Manifest = FromSchema<typeof MANIFEST>;
export type ImageTags = Readonly<Record<"etcd" | "coredns" | "pause", string>>;

export interface Stored {
  readonly arch: string;
  /** Absolute. */
  readonly path: string;
  readonly sha256: string;
  /** Whether the file that the manifest lists is really there. */
  readonly present: boolean;
}

export interface Bundle {
  readonly folder: string;
  readonly kubernetes: string;
  readonly imageTags?: ImageTags;
  readonly files: readonly (Stored & { readonly component: string; readonly version: string })[];
  readonly images: readonly (Stored & { readonly name: string })[];
}

export const manifestPath = (folder: string): string => join(folder, "manifest.json");

export async function readManifest(folder: string): Promise<Manifest> {
  const manifest = await readDataFile(manifestPath(folder), MANIFEST);
  for (const { path } of [...manifest.files, ...manifest.images]) {
    if (isAbsolute(path) || normalize(path).split("/")[0] === "..") {
      throw new KeelsonError(`${manifestPath(folder)} lists '${path}', which is outside the bundle`);
    }
  }
  return manifest;
}

/** Opens an offline bundle. The files' contents are checked when a host needs them. */
export async function readBundle(folder: string): Promise<Bundle> {
  const { kubernetes, imageTags, files, images } = await readManifest(folder);

  async function locate<Entry extends { path: string }>(entry: Entry) {
    const path = join(folder, entry.path);
    const present = (await stat(path).catch(() => undefined))?.isFile() ?? false;
    return { ...entry, path, present };
  }

  return {
    folder,
    kubernetes,
    imageTags,
    files: await Promise.all(files.map(locate)),
    images: await Promise.all(images.map(locate)),
  };
}
