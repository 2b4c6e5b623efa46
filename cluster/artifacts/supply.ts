import { confinement, liesIn, refuseIfConfined } from "../../engine/confinement.ts";
import { KeelsonError } from "../../engine/errors.ts";
import { defaultCacheFolder, localPath } from "../local-files.ts";
import type { ClusterSettings } from "../settings.ts";
import { ARCHITECTURES, KUBERNETES_PROGRAMS, loadRelease, type Release } from "../versions.ts";
import { readBundle } from "./bundle.ts";
import type { Source } from "./select.ts";
import { publishedChecksum, upstreamFile, type Mirror } from "./upstream.ts";

/** A version of Kubernetes, and where its software comes from. */
export interface Supply {
  readonly version: string;
  readonly release: Release;
  readonly source: Source;
}

/** `folder` is where relative paths start. */
export const releaseFor = (
  { kube_versions_file }: ClusterSettings,
  version: string,
  folder: string,
): Promise<Release> => loadRelease(version, kube_versions_file && localPath(kube_versions_file, folder));

/** A failure is kept, not thrown: it matters only if some host has that architecture. */
async function unpinnedChecksums(release: Release, version: string, mirror: Mirror) {
  const files = KUBERNETES_PROGRAMS.flatMap((component) =>
    ARCHITECTURES.map((arch) => upstreamFile(release, component, version, arch)),
  );
  const keep = (error: unknown) => {
    if (error instanceof KeelsonError) return error;
    throw error;
  };
  const entries = files
    .filter(({ pin }) => pin === undefined)
    .map(async (file) => [file.url, await publishedChecksum(file, mirror).catch(keep)] as const);
  return new Map(await Promise.all(entries));
}

export async function openSupply(
  settings: ClusterSettings,
  version: string,
  folder: string,
): Promise<Supply> {
  const { kube_bundle, download_cache = defaultCacheFolder() } = settings;
  const release = await releaseFor(settings, version, folder);
  if (kube_bundle !== undefined) {
    const path = localPath(kube_bundle, folder);
    const allowed = confinement()?.bundleFolders;
    if (allowed && !liesIn(allowed, path))
      refuseIfConfined(`use the bundle ${path}, which is in none of the controller's bundle folders`);
    return { version, release, source: { bundle: await readBundle(path) } };
  }
  const mirror = { mirror: settings.download_mirror, trustMirror: settings.download_mirror_trusted };
  const published = await unpinnedChecksums(release, version, mirror);
  return { version, release, source: { ...mirror, cache: localPath(download_cache, folder), published } };
}
