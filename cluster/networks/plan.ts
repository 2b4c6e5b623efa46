// Decides whether a run applies a pod network, and from which files.
import { KeelsonError } from "../../engine/errors.ts";
import { readFileSync } from "../../engine/files.ts";
import { readText } from "../../engine/yaml/read.ts";
import { cachePath } from "../artifacts/cache.ts";
import type { Source } from "../artifacts/select.ts";
import type { Supply } from "../artifacts/supply.ts";
import { mirrored } from "../artifacts/upstream.ts";
import { repositoryOf } from "../image-names.ts";
import { localPath } from "../local-files.ts";
import type { LocalFile } from "../plan.ts";
import type { Target } from "../preflight/members.ts";
import type { Running, Survey } from "../preflight/survey.ts";
import type { Findings } from "../problems.ts";
import type { ClusterSettings } from "../settings.ts";
import type { Architecture } from "../versions.ts";
import { sha256Of, type Network } from "./install.ts";
import { parseManifests } from "./manifests.ts";
import { networkNeeds } from "./pins.ts";

export interface NetworkStep {
  readonly network: Network;
  readonly version?: string;
  readonly description: string;
  /** The files that have yet to be downloaded or verified. */
  readonly fetched: readonly LocalFile[];
  /** Stands for the user's manifests in the cluster's record. */
  readonly manifests_sha256?: string;
}

type Destination = Pick<Network, "kubernetes" | "via">;

function ownManifests(settings: ClusterSettings, folder: string, destination: Destination): NetworkStep {
  const { pod_network: name, pod_network_manifests: listed, pod_subnet } = settings;
  if (listed.length === 0)
    throw new KeelsonError("pod_network: manifests needs files in pod_network_manifests");
  const files = listed.map((file) => {
    const path = localPath(file, folder);
    parseManifests(readText(path), path);
    return { path, sha256: sha256Of(readFileSync(path)) };
  });
  return {
    network: { name, files, pod_subnet, offline: false, ...destination },
    description: `apply the pod network in ${listed.join(", ")}`,
    fetched: [],
    manifests_sha256: sha256Of(files.map(({ sha256 }) => sha256).join()),
  };
}

/** As with containerd, a bundle's own version of a network takes the place of the pinned one. */
async function pinnedFiles(name: string, source: Source, arch: Architecture) {
  return (await networkNeeds(name, arch)).files.map(({ component, version, url, sha256 }) => {
    if (!("bundle" in source)) {
      return { version, file: { url: mirrored(url, source), path: cachePath(source.cache, sha256), sha256 } };
    }
    const held = source.bundle.files.find((file) => file.component === component && file.arch === arch);
    if (held?.present) return { version: held.version, file: { path: held.path, sha256: held.sha256 } };
    const lack = held ? `the file ${held.path}` : `${component} for ${arch}`;
    throw new KeelsonError(`the bundle ${source.bundle.folder} lacks ${lack}`);
  });
}

/** Unless `version` is the pinned one, any tag will do. */
async function lackingImages(name: string, source: Source, arch: Architecture, version?: string) {
  if (!("bundle" in source)) return undefined;
  const { files, images } = await networkNeeds(name, arch);
  const keyOf = (image: string) => (version === files[0]?.version ? image : repositoryOf(image));
  const held = source.bundle.images.filter((image) => image.arch === arch).map(({ name }) => keyOf(name));
  const lacking = images.map(keyOf).filter((image) => !held.includes(image));
  return lacking.length > 0
    ? `the bundle ${source.bundle.folder} lacks ${lacking.join(", ")} for ${arch}`
    : undefined;
}

interface Arrivals {
  readonly settings: ClusterSettings;
  readonly supply: Supply;
  readonly via: readonly string[];
  readonly arriving: readonly Target[];
}

async function firstNetwork(
  { hosts, folder }: Survey,
  { settings, supply, via }: Arrivals,
): Promise<NetworkStep | undefined> {
  const { pod_network: name, pod_subnet } = settings;
  const destination = { kubernetes: supply.version, via };
  if (name === "manifests") return ownManifests(settings, folder, destination);
  const arch = hosts.find((host) => host.name === via[0])?.state?.arch ?? "amd64";
  const pinned = await pinnedFiles(name, supply.source, arch);
  const [version, files] = [pinned[0]?.version, pinned.map(({ file }) => file)];
  if (!version) return undefined;
  const network = { name, files, pod_subnet, offline: "bundle" in supply.source, ...destination };
  return { network, version, description: `install ${name} ${version}`, fetched: files };
}

/** add_node applies a network only while it creates the cluster, which ends when the settings are recorded. */
export async function networkForAddNode(
  found: Survey,
  arrivals: Arrivals,
  findings: Findings,
): Promise<NetworkStep | undefined> {
  const { settings, supply, arriving } = arrivals;
  const isNew = !found.running || found.running.isBeingCreated;
  const step = isNew ? await findings.attempt([], () => firstNetwork(found, arrivals)) : undefined;
  for (const arch of new Set(arriving.flatMap(({ state }) => state.arch ?? []))) {
    const lack = await lackingImages(settings.pod_network, supply.source, arch, step?.version);
    // A network that runs may have been given other images since.
    if (isNew) findings.refuse([], lack);
    else if (lack) findings.warn([], lack, "The new nodes will have to pull the network's images.");
  }
  return step;
}

/** reconfigure applies the user's manifests when they have changed. It never touches a pinned network. */
export function networkForReconfigure(
  running: Running,
  settings: ClusterSettings,
  folder: string,
): NetworkStep | undefined {
  if (settings.pod_network_manifests.length === 0) return undefined;
  const step = ownManifests(settings, folder, { kubernetes: running.version, via: running.via });
  return step.manifests_sha256 === running.applied?.manifests_sha256 ? undefined : step;
}
