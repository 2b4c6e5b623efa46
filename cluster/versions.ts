import { join } from "node:path";
import type { FromSchema } from "json-schema-to-ts";
import semver from "semver";
import { KeelsonError } from "../engine/errors.ts";
import { readdir, stat } from "../engine/files.ts";
import { readDataFile, SHA256 } from "./data-file.ts";
import { versionsFolder } from "./folders.ts";

export const ARCHITECTURES = ["amd64", "arm64"] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

const UPSTREAM = { type: "string", pattern: "^https://[^\\s/@]+/\\S+$" } as const;

const PINS = {
  type: "object",
  properties: {
    url: { ...UPSTREAM, description: "Upstream's address, with {version} and {arch} to fill in." },
    checksumUrl: { ...UPSTREAM, description: "Likewise, where upstream publishes the file's SHA-256." },
    sha256: {
      type: "object",
      description: "By version, then by architecture.",
      additionalProperties: {
        type: "object",
        properties: { amd64: SHA256, arm64: SHA256 },
        required: ARCHITECTURES,
        additionalProperties: false,
      },
    },
  },
  required: ["url", "checksumUrl", "sha256"],
  additionalProperties: false,
} as const;

const RELEASE = {
  type: "object",
  properties: {
    format: { const: 1 },
    minor: { type: "string", pattern: "^\\d+\\.\\d+$" },
    pauseTag: { type: "string", description: "The tag of the sandbox image that kubeadm expects." },
    recommendedContainerd: { type: "string", description: "containerd's own advice, as a semver range." },
    containerdGlibc: {
      type: "string",
      description: "The oldest glibc on which the pinned containerd starts.",
    },
    advisedEtcd: {
      type: "string",
      description: "What etcd advises running before this minor's etcd replaces it.",
    },
    kubeletRefusesCgroupV1: { type: "boolean", description: "The default of kubelet's failCgroupV1." },
    criSocketOnNode: { type: "boolean", description: "kubeadm reads the runtime's socket from the Node." },
    components: {
      type: "object",
      properties: {
        kubeadm: PINS,
        kubelet: PINS,
        kubectl: PINS,
        containerd: PINS,
        runc: PINS,
        "cni-plugins": PINS,
        etcd: PINS,
      },
      required: ["kubeadm", "kubelet", "kubectl", "containerd", "runc", "cni-plugins", "etcd"],
      additionalProperties: false,
    },
  },
  required: [
    "format",
    "minor",
    "pauseTag",
    "recommendedContainerd",
    "containerdGlibc",
    "kubeletRefusesCgroupV1",
    "criSocketOnNode",
    "components",
  ],
  additionalProperties: false,
} as const;

/** What Keelson knows about one Kubernetes minor. */
export type Release = FromSchema<typeof RELEASE>;
export type Component = keyof Release["components"];

export const COMPONENTS: readonly Component[] = Object.keys(
  RELEASE.properties.components.properties,
) as Component[];

/** These have the version of Kubernetes itself. */
export const KUBERNETES_PROGRAMS: readonly Component[] = ["kubeadm", "kubelet", "kubectl"];

export const isPatchRelease = (text: string): boolean => /^\d+\.\d+\.\d+$/.test(text) && !!semver.valid(text);

export async function knownMinors(folder = versionsFolder): Promise<string[]> {
  const files = await readdir(folder);
  return files.flatMap((file) => /^(\d+\.\d+)\.json$/.exec(file)?.[1] ?? []).sort();
}

function* faultsOf({ components, recommendedContainerd, containerdGlibc }: Release): Generator<string> {
  if (!semver.validRange(recommendedContainerd)) yield "recommendedContainerd is not a range, such as ~2.3.0";
  if (!semver.coerce(containerdGlibc)) yield "containerdGlibc is not a version, such as 2.34";
  for (const component of COMPONENTS) {
    const versions = Object.keys(components[component].sha256);
    if (versions.length === 0 && !KUBERNETES_PROGRAMS.includes(component)) yield `${component} has no pin`;
    for (const version of versions) {
      if (!isPatchRelease(version))
        yield `${component} pins '${version}', which is not a version such as 1.2.3`;
    }
  }
}

export async function readRelease(path: string): Promise<Release> {
  const release = await readDataFile(path, RELEASE);
  const faults = [...faultsOf(release)];
  if (faults.length > 0) throw new KeelsonError(`In ${path}, ${faults.join("; ")}`);
  return release;
}

/** One versions file, or a folder of them named MINOR.json. */
async function ownReleases(path: string): Promise<Release[]> {
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  const files = isFolder ? (await knownMinors(path)).map((minor) => join(path, `${minor}.json`)) : [path];
  return Promise.all(files.map(readRelease));
}

/** The release of a version such as 1.34.3. The user's `versionsFile` comes before those that Keelson ships. */
export async function loadRelease(version: string, versionsFile: string | undefined): Promise<Release> {
  const minor = version.split(".").slice(0, 2).join(".");
  const own = versionsFile === undefined ? [] : await ownReleases(versionsFile);
  const supplied = own.find((release) => release.minor === minor);
  if (supplied) return supplied;
  const minors = await knownMinors();
  if (minors.includes(minor)) return readRelease(join(versionsFolder, `${minor}.json`));
  const others = versionsFile
    ? `${versionsFile} describes ${own.map((release) => release.minor).join(", ") || "none"}.`
    : "For a newer one, supply a versions file: kube_versions_file, or bundle's --versions-file.";
  throw new KeelsonError(`Kubernetes ${version} is not supported`, {
    hint: `This Keelson knows ${minors.join(", ")}. ${others}`,
  });
}

export const newestPinned = (release: Release, component: Component): string =>
  Object.keys(release.components[component].sha256).reduce((a, b) => (semver.gt(b, a) ? b : a));

/** The version of a component that goes with a version of Kubernetes. */
export const versionFor = (release: Release, component: Component, kubernetes: string): string =>
  KUBERNETES_PROGRAMS.includes(component) ? kubernetes : newestPinned(release, component);
