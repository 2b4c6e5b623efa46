// What a bundle is to hold: all that earlier runs asked for, and what this one adds.
import { KeelsonError } from "../../../engine/errors.ts";
import { imagesOf } from "../../config/kubeadm.ts";
import { networkNeeds } from "../../networks/pins.ts";
import {
  ARCHITECTURES,
  COMPONENTS,
  isPatchRelease,
  versionFor,
  type Architecture,
  type Release,
} from "../../versions.ts";
import type { ImageTags, Manifest } from "../bundle.ts";
import { fullName, parseReference } from "../images/reference.ts";
import { upstreamFile } from "../upstream.ts";
import type { WantedFile } from "./items.ts";

export interface Wishes {
  readonly version?: string;
  readonly architectures?: readonly Architecture[];
  /** kubeadm's `imageRepository`. */
  readonly imageRepository?: string;
  /** Values of `pod_network`. */
  readonly networks?: readonly string[];
  readonly images?: readonly string[];
  readonly etcdTag?: string;
  readonly corednsTag?: string;
}

export function versionOf({ version: given }: Wishes, earlier: Manifest | undefined): string {
  const version = given?.replace(/^v/, "") ?? earlier?.kubernetes;
  if (version === undefined) throw new KeelsonError("A new bundle needs --kube-version");
  if (!isPatchRelease(version)) {
    throw new KeelsonError(`--kube-version must name a patch release, such as 1.36.4, not '${version}'`);
  }
  if (earlier && earlier.kubernetes !== version) {
    throw new KeelsonError(`This bundle holds Kubernetes ${earlier.kubernetes}, not ${version}`, {
      hint: "Give each version a folder of its own.",
    });
  }
  return version;
}

/** As the recipe lists it. A tag beside a digest stays, since the archive answers to both. */
function spelledOut(name: string): string {
  const reference = parseReference(name);
  const { tag, digest } = reference;
  return tag && digest ? `${fullName({ ...reference, digest: undefined })}@${digest}` : fullName(reference);
}

async function needsOf(
  release: Release,
  kubernetes: string,
  networks: readonly string[],
  arch: Architecture,
) {
  const files = COMPONENTS.map((component): WantedFile => {
    const version = versionFor(release, component, kubernetes);
    return { component, version, arch, ...upstreamFile(release, component, version, arch) };
  });
  const images: string[] = [];
  for (const network of networks) {
    const needs = await networkNeeds(network, arch);
    if (needs.files.length === 0) {
      throw new KeelsonError(`--network takes flannel, calico or cilium, not '${network}'`, {
        hint: "The built-in network needs nothing. For your own manifests, add their images with --image.",
      });
    }
    files.push(...needs.files.map(({ sha256, ...file }) => ({ ...file, arch, pin: sha256 })));
    images.push(...needs.images);
  }
  return { files, images };
}

/** Also gives where the files come from, and the `essential` images, without which there is no cluster. */
export async function recipeOf(
  wishes: Wishes,
  earlier: Manifest | undefined,
  release: Release,
  version: string,
  tags: ImageTags,
) {
  const before = earlier?.recipe;
  const had =
    before?.architectures ??
    ARCHITECTURES.filter((arch) => earlier?.files.some((file) => file.arch === arch));
  const asked = wishes.architectures ?? (had.length > 0 ? [] : ["amd64" as const]);
  const architectures = [...new Set([...had, ...asked])].sort();
  const imageRepository = (wishes.imageRepository ?? before?.imageRepository ?? "registry.k8s.io").replace(
    /\/+$/,
    "",
  );
  const { etcdTag = before?.etcdTag, corednsTag = before?.corednsTag } = wishes;
  const { everywhere, controlPlane } = imagesOf(
    {
      imageRepository,
      kubernetesVersion: `v${version}`,
      etcd: { local: { imageTag: etcdTag ?? tags.etcd } },
      dns: { imageTag: corednsTag ?? tags.coredns },
    },
    release,
  );
  const networks = [...new Set([...(before?.networks ?? []), ...(wishes.networks ?? [])])].sort();
  const needs = await Promise.all(architectures.map((arch) => needsOf(release, version, networks, arch)));
  const sources = needs.flatMap(({ files }) => files);
  // containerd runs the release's sandbox image, and kubeadm insists on its own if that is another.
  const essential = [
    ...everywhere,
    ...controlPlane,
    ...needs.flatMap(({ images }) => images),
    `${imageRepository}/pause:${tags.pause}`,
  ].map(spelledOut);

  const forEach = (names: readonly string[], archs: readonly Architecture[]) =>
    names.flatMap((name) => archs.map((arch) => ({ name, arch })));
  const kept = before?.images ?? [];
  const wanted = [
    ...kept,
    ...forEach(
      kept.map(({ name }) => name),
      architectures.filter((arch) => !had.includes(arch)),
    ),
    ...forEach([...essential, ...(wishes.images ?? []).map(spelledOut)], architectures),
  ];
  const images = [...new Map(wanted.map((image) => [`${image.arch} ${image.name}`, image])).values()];
  const files = sources.map(({ component, arch }) => ({ component, arch }));
  return {
    recipe: { architectures, imageRepository, etcdTag, corednsTag, networks, files, images },
    sources,
    essential,
  };
}

export type Wanted = Awaited<ReturnType<typeof recipeOf>>;

/** The paths of what came from elsewhere, such as a static containerd, and so cannot be fetched again. */
export function foreignPaths({ files, images }: Manifest, { sources, recipe }: Wanted): string[] {
  const foreignFiles = files.filter(({ component, arch, sha256 }) => {
    const source = sources.find((source) => source.component === component && source.arch === arch);
    return !source || (source.pin ?? sha256) !== sha256;
  });
  const ours = new Set(recipe.images.map(({ name, arch }) => `${arch} ${fullName(parseReference(name))}`));
  const foreignImages = images.filter(({ name, arch }) => !ours.has(`${arch} ${name}`));
  return [...foreignFiles, ...foreignImages].map(({ path }) => path);
}
