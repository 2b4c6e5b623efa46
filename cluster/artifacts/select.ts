import type { Artifact, Image } from "../plan.ts";
import { newestPinned, type Architecture, type Component, type Release } from "../versions.ts";
import type { Bundle } from "./bundle.ts";
import { cachePath } from "./cache.ts";

export type Source = { readonly bundle: Bundle } | { readonly cache: string; readonly mirror?: string };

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

const KUBERNETES: readonly Component[] = ["kubeadm", "kubelet", "kubectl"];

const isNamed = (image: { name: string }, name: string) =>
  image.name === name || image.name.startsWith(`${name}:`);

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
        (!KUBERNETES.includes(component) || file.version === version),
    );
    if (file?.present)
      files[component] = { component, version: file.version, path: file.path, sha256: file.sha256 };
    else lacking.push(file ? `the file ${file.path}` : `${component} for ${arch}`);
  }
  const images = bundle.images.filter(
    (image) => image.arch === arch && !unwantedImages.some((name) => isNamed(image, name)),
  );
  for (const name of needed) {
    if (!images.some((image) => isNamed(image, name))) lacking.push(`the image ${name} for ${arch}`);
  }
  for (const { path, present } of images) if (!present) lacking.push(`the file ${path}`);
  return {
    files,
    images: images.map(({ name, path, sha256 }) => ({ name, path, sha256 })),
    lacks: lacking.length > 0 ? [`the bundle ${bundle.folder} lacks ${lacking.join(", ")}`] : [],
  };
}

function fromUpstream(cache: string, mirror: string | undefined, needs: Needs): Selection {
  const { release, arch } = needs;
  const files: Selection["files"] = {};
  for (const component of needs.components) {
    const pins = release.components[component];
    const newest = newestPinned(release, component);
    const version = KUBERNETES.includes(component) ? needs.version : newest;
    const sha256 = pins.sha256[version]?.[arch];
    if (sha256 === undefined) {
      const lack = `this Keelson has no checksum for ${component} ${version}; its newest ${release.minor} is ${newest}`;
      return { files: {}, images: [], lacks: [lack] };
    }
    const upstream = pins.url.replaceAll("{version}", version).replaceAll("{arch}", arch);
    const url = mirror ? `${mirror.replace(/\/+$/, "")}/${upstream.replace("https://", "")}` : upstream;
    files[component] = { component, version, sha256, url, path: cachePath(cache, sha256) };
  }
  return { files, images: [], lacks: [] };
}

/** The files and images for one host. Without a bundle, hosts pull their images themselves. */
export const selectArtifacts = (source: Source, needs: Needs): Selection =>
  "bundle" in source ? fromBundle(source.bundle, needs) : fromUpstream(source.cache, source.mirror, needs);
