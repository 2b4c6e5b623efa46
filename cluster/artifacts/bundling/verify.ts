import { availableParallelism } from "node:os";
import { join } from "node:path";
import PQueue from "p-queue";
import { messageOf } from "../../../engine/errors.ts";
import { stat } from "../../../engine/files.ts";
import { readManifest, type Manifest } from "../bundle.ts";
import { digestOf } from "../cache.ts";
import { fullName, parseReference } from "../images/reference.ts";

/** What is wrong with each file that the manifest lists and that is not intact, by its path there. */
export async function faultyFiles(folder: string, { files, images }: Manifest, signal?: AbortSignal) {
  async function faultOf({ path, sha256 }: { path: string; sha256: string }) {
    try {
      return (await digestOf(join(folder, path), signal)) === sha256 ? undefined : "is damaged";
    } catch (error) {
      signal?.throwIfAborted();
      const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
      return isMissing ? "is missing" : `cannot be read: ${messageOf(error)}`;
    }
  }
  const entries = [...files, ...images];
  const queue = new PQueue({ concurrency: availableParallelism() });
  const faults = await queue.addAll(entries.map((entry) => () => faultOf(entry)));
  return new Map(
    entries.flatMap(({ path }, index) => (faults[index] ? [[path, faults[index]] as const] : [])),
  );
}

/** What the recipe asks for and the manifest does not list. */
export function stillToAdd({ recipe, files, images }: Manifest) {
  return {
    files: (recipe?.files ?? []).filter(
      ({ component, arch }) => !files.some((file) => file.component === component && file.arch === arch),
    ),
    images: (recipe?.images ?? []).filter(
      ({ name, arch }) =>
        !images.some((image) => image.name === fullName(parseReference(name)) && image.arch === arch),
    ),
  };
}

export interface Summary {
  readonly kubernetes: string;
  readonly architectures: readonly string[];
  readonly files: number;
  readonly images: number;
  readonly bytes: number;
}

export async function summaryOf(folder: string, { kubernetes, files, images }: Manifest): Promise<Summary> {
  const entries = [...files, ...images];
  const stats = await Promise.all(entries.map(({ path }) => stat(join(folder, path)).catch(() => undefined)));
  return {
    kubernetes,
    architectures: [...new Set(entries.map(({ arch }) => arch))].sort(),
    files: files.length,
    images: images.length,
    bytes: stats.reduce((sum, found) => sum + (found?.size ?? 0), 0),
  };
}

/** Reads every file of a bundle. It needs no network. */
export async function verifyBundle(folder: string, signal?: AbortSignal) {
  const manifest = await readManifest(folder);
  const { files, images } = stillToAdd(manifest);
  const faults = [
    ...[...(await faultyFiles(folder, manifest, signal))].map(([path, fault]) => `${path} ${fault}`),
    ...files.map(({ component, arch }) => `${component} for ${arch} has not been added`),
    ...images.map(({ name, arch }) => `${name} for ${arch} has not been added`),
  ];
  return { summary: await summaryOf(folder, manifest), faults };
}
