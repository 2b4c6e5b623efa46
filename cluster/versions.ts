import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { FromSchema } from "json-schema-to-ts";
import semver from "semver";
import { KeelsonError } from "../engine/errors.ts";
import { readDataFile, SHA256 } from "./data-file.ts";
import { versionsFolder } from "./folders.ts";

export const ARCHITECTURES = ["amd64", "arm64"] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

const PINS = {
  type: "object",
  properties: {
    url: { type: "string", description: "Upstream's address, with {version} and {arch} to fill in." },
    sha256: {
      type: "object",
      description: "By version, then by architecture.",
      minProperties: 1,
      additionalProperties: {
        type: "object",
        properties: { amd64: SHA256, arm64: SHA256 },
        required: ARCHITECTURES,
        additionalProperties: false,
      },
    },
  },
  required: ["url", "sha256"],
  additionalProperties: false,
} as const;

const RELEASE = {
  type: "object",
  properties: {
    format: { const: 1 },
    minor: { type: "string" },
    pauseTag: { type: "string", description: "The tag of the sandbox image that kubeadm expects." },
    recommendedContainerd: { type: "string", description: "containerd's own advice, as a semver range." },
    containerdGlibc: {
      type: "string",
      description: "The oldest glibc on which the pinned containerd starts.",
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

export async function knownMinors(): Promise<string[]> {
  const files = await readdir(versionsFolder);
  return files.flatMap((file) => /^(\d+\.\d+)\.json$/.exec(file)?.[1] ?? []).sort();
}

/** The release of a version such as 1.34.3. */
export async function loadRelease(version: string): Promise<Release> {
  const minor = version.split(".").slice(0, 2).join(".");
  const minors = await knownMinors();
  if (!minors.includes(minor)) {
    throw new KeelsonError(`Kubernetes ${version} is not supported`, {
      hint: `This Keelson knows ${minors.join(", ")}.`,
    });
  }
  return readDataFile(join(versionsFolder, `${minor}.json`), RELEASE);
}

export const newestPinned = (release: Release, component: Component): string =>
  Object.keys(release.components[component].sha256).reduce((a, b) => (semver.gt(b, a) ? b : a));
