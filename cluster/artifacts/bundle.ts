import { stat } from "node:fs/promises";
import { isAbsolute, join, normalize } from "node:path";
import { KeelsonError } from "../../engine/errors.ts";
import { readDataFile, SHA256 } from "../data-file.ts";

const TEXT = { type: "string", minLength: 1 } as const;
const STORED = { arch: TEXT, path: TEXT, sha256: SHA256 } as const;

const MANIFEST = {
  type: "object",
  properties: {
    format: { const: 1 },
    kubernetes: TEXT,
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
        properties: { name: { type: "string", pattern: "^\\w[\\w.:/@-]*$" }, ...STORED },
        required: ["name", "arch", "path", "sha256"],
      },
    },
  },
  required: ["format", "kubernetes", "files", "images"],
} as const;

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
  readonly files: readonly (Stored & { readonly component: string; readonly version: string })[];
  readonly images: readonly (Stored & { readonly name: string })[];
}

/** Reads an offline bundle's manifest. The files' contents are checked when a host needs them. */
export async function readBundle(folder: string): Promise<Bundle> {
  const manifestPath = join(folder, "manifest.json");
  const { kubernetes, files, images } = await readDataFile(manifestPath, MANIFEST);

  async function locate<Entry extends { path: string }>(entry: Entry) {
    if (isAbsolute(entry.path) || normalize(entry.path).split("/")[0] === "..") {
      throw new KeelsonError(`${manifestPath} lists '${entry.path}', which is outside the bundle`);
    }
    const path = join(folder, entry.path);
    const present = (await stat(path).catch(() => undefined))?.isFile() ?? false;
    return { ...entry, path, present };
  }

  return {
    folder,
    kubernetes,
    files: await Promise.all(files.map(locate)),
    images: await Promise.all(images.map(locate)),
  };
}
