// Each thing to add is first looked up, which is quick and finds most mistakes, and fetched later.
import { constants, copyFile } from "../../../engine/files.ts";
import type { Architecture } from "../../versions.ts";
import { cachePath } from "../cache.ts";
import { writeArchive } from "../images/archive.ts";
import { fullName, namesOf, parseReference } from "../images/reference.ts";
import { sha256Of, type RemoteImage } from "../images/registry.ts";
import { download } from "../transfer/download.ts";
import type { Transfer } from "../transfer/http.ts";
import type { Meter } from "../transfer/meter.ts";
import { mirrored, publishedChecksum, type Mirror, type UpstreamFile } from "../upstream.ts";

export interface Fetching extends Mirror, Transfer {
  readonly cache: string;
  readonly meter: Meter;
}

export interface Item {
  readonly label: string;
  /** Its entry in the manifest, but for the checksum. */
  readonly entry: { readonly arch: Architecture; readonly path: string } & (
    { readonly component: string; readonly version: string } | { readonly name: string }
  );
  /** Gives the SHA-256 of what it wrote. */
  write(target: string): Promise<string>;
}

export type WantedFile = {
  readonly component: string;
  readonly version: string;
  readonly arch: Architecture;
} & (UpstreamFile | { readonly url: string; readonly pin: string });

export async function fileItem(file: WantedFile, options: Fetching): Promise<Item> {
  const { component, version, arch } = file;
  const sha256 = "checksumUrl" in file ? (file.pin ?? (await publishedChecksum(file, options))) : file.pin;
  const extension = /\.(tar\.gz|tgz|ya?ml)$/.exec(file.url)?.[0] ?? "";
  return {
    label: `${component} ${version} for ${arch}`,
    entry: { component, version, arch, path: `${arch}/${component}${extension}` },
    async write(target) {
      const path = cachePath(options.cache, sha256);
      await download({ url: mirrored(file.url, options), path, sha256 }, options);
      await copyFile(path, target, constants.COPYFILE_FICLONE);
      return sha256;
    },
  };
}

/** Safe on the file systems of removable drives, which take no colon and ignore case. */
const fileNameOf = (name: string) =>
  `${name.replace(/@.*/, "").replace(/^.*\//, "").replace(":", "_").slice(0, 80)}-${sha256Of(name).slice(0, 8)}.tar`;

/** Nothing, if the image is not built for that architecture. */
export async function imageItem(
  { name, arch }: { name: string; arch: Architecture },
  remote: RemoteImage,
  options: Fetching,
): Promise<Item | undefined> {
  const image = await remote.resolve(arch);
  if (!image) return undefined;
  const reference = parseReference(name);
  const layers = image.layers.map((layer) => ({ ...layer, path: cachePath(options.cache, layer.sha256) }));
  for (const { path, size } of layers) options.meter.set(path, 0, size);
  return {
    label: `${name} for ${arch}`,
    entry: { name: fullName(reference), arch, path: `${arch}/images/${fileNameOf(name)}` },
    async write(target) {
      for (const layer of layers) await download(layer, { ...options, authorizer: remote.authorizer });
      return writeArchive(target, image, { ...options, names: namesOf(reference) });
    },
  };
}
