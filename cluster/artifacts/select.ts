import type { Artifact, Image } from "../plan.ts";
import type { KeelsonError } from "../../engine/errors.ts";
import {
  KUBERNETES_PROGRAMS,
  versionFor,
  type Architecture,
  type Component,
  type Release,
} from "../versions.ts";
import type { Bundle } from "./bundle.ts";
import { cachePath } from "./cache.ts";
import { fullName, parseReference } from "./images/reference.ts";
import { mirrored, upstreamFile, type Mirror } from "./upstream.ts";

interface Downloads extends Mirror {
  readonly cache: string;
  /** By upstream's URL: the checksum of each file that is not pinned, or why it could not be had. */
  readonly published: ReadonlyMap<string, string | KeelsonError>;
}

export type Source = { readonly bundle: Bundle } | Downloads;

export interface Needs {
  readonly release: Release;
  readonly version: string;
  readonly arch: Architecture;
  readonly components: readonly Component[];
  /** Names of images. One with no tag stands for any tag, where kubeadm's choice differs by patch. */
  readonly images: readonly string[];
  /** Names, with no tag, of images that this host will never run. */
  readonly unwantedImages: readonly string[];
}

export interface Selection {
  readonly files: Partial<Record<Component, Artifact>>;
  readonly images: readonly Image[];
  /** What the source cannot supply, as messages. */
  readonly lacks: readonly string[];
}

function isNamed(image: { name: string }, name: string): boolean {
  const [held, wanted] = [parseReference(image.name), parseReference(name)];
  const anyTag = wanted.tag === undefined && wanted.digest === undefined;
  return fullName(anyTag ? { ...held, tag: undefined, digest: undefined } : held) === fullName(wanted);
}

/** Adds kubeadm's own tag to a name that has none, if the bundle recorded it. */
function withKnownTag(name: string, { imageTags }: Bundle): string {
  const last = name.split("/").at(-1);
  return imageTags && (last === "etcd" || last === "coredns") ? `${name}:${imageTags[last]}` : name;
}

function fromBundle(bundle: Bundle, needs: Needs): Selection {
  const { version, arch, images: needed, unwantedImages } = needs;
  if (bundle.kubernetes !== version) {
    const lack = `the bundle ${bundle.folder} holds Kubernetes ${bundle.kubernetes}, but kube_version is ${version}`;
    return { files: {}, images: [], lacks: [lack] };
  }
  const files: Selection["files"] = {};
  const lacking: string[] = [];
  for (const component of needs.components) {
    const file = bundle.files.find(
      (file) =>
        file.component === component &&
        file.arch === arch &&
        (!KUBERNETES_PROGRAMS.includes(component) || file.version === version),
    );
    if (file?.present)
      files[component] = { component, version: file.version, path: file.path, sha256: file.sha256 };
    else lacking.push(file ? `the file ${file.path}` : `${component} for ${arch}`);
  }
  const images = bundle.images.filter(
    (image) => image.arch === arch && !unwantedImages.some((name) => isNamed(image, name)),
  );
  for (const name of needed.map((name) => withKnownTag(name, bundle))) {
    if (!images.some((image) => isNamed(image, name))) lacking.push(`the image ${name} for ${arch}`);
  }
  for (const { path, present } of images) if (!present) lacking.push(`the file ${path}`);
  return {
    files,
    images: images.map(({ name, path, sha256 }) => ({ name, path, sha256 })),
    lacks: lacking.length > 0 ? [`the bundle ${bundle.folder} lacks ${lacking.join(", ")}`] : [],
  };
}

function fromUpstream(source: Downloads, needs: Needs): Selection {
  const { release, arch } = needs;
  const files: Selection["files"] = {};
  for (const component of needs.components) {
    const version = versionFor(release, component, needs.version);
    const { url, pin } = upstreamFile(release, component, version, arch);
    const sha256 = pin ?? source.published.get(url);
    if (typeof sha256 !== "string") {
      const why = [
        `${component} ${version} is not pinned`,
        sha256?.message,
        sha256?.hint?.replace(/\.$/, ""),
      ];
      return { files: {}, images: [], lacks: [why.filter(Boolean).join(". ")] };
    }
    const path = cachePath(source.cache, sha256);
    files[component] = { component, version, sha256, url: mirrored(url, source), path };
  }
  return { files, images: [], lacks: [] };
}

/** The files and images for one host. Without a bundle, hosts pull their images themselves. */
export const selectArtifacts = (source: Source, needs: Needs): Selection =>
  "bundle" in source ? fromBundle(source.bundle, needs) : fromUpstream(source, needs);
