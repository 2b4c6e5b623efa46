import { defaultCacheFolder, localPath } from "../local-files.ts";
import type { ClusterSettings } from "../settings.ts";
import { loadRelease, type Release } from "../versions.ts";
import { readBundle } from "./bundle.ts";
import type { Source } from "./select.ts";

/** A version of Kubernetes, and where its software comes from. */
export interface Supply {
  readonly version: string;
  readonly release: Release;
  readonly source: Source;
}

/** `folder` is where relative paths start. */
export async function openSupply(
  settings: ClusterSettings,
  version: string,
  folder: string,
): Promise<Supply> {
  const { kube_bundle, download_cache = defaultCacheFolder(), download_mirror } = settings;
  const release = await loadRelease(version);
  const source =
    kube_bundle === undefined
      ? { cache: localPath(download_cache, folder), mirror: download_mirror }
      : { bundle: await readBundle(localPath(kube_bundle, folder)) };
  return { version, release, source };
}
