// What a bundle is to hold: all that earlier runs asked for, and what this one adds.
import { KeelsonError } from "../../../engine/errors.ts";
import { imagesOf } from "../../config/kubeadm.ts";
import { isPatchRelease, type Architecture, type Release } from "../../versions.ts";
import type { ImageTags, Manifest } from "../bundle.ts";
import { fullName, parseReference } from "../images/reference.ts";

export interface Wishes {
  readonly version?: string;
  readonly architectures?: readonly Architecture[];
  /** kubeadm's `imageRepository`. */
  readonly imageRepository?: string;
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

/** `essential` names the images without which there is no cluster. */
export function recipeOf(
  wishes: Wishes,
  earlier: Manifest | undefined,
  release: Release,
  version: string,
  tags: ImageTags,
) {
  const before = earlier?.recipe;
  const had = before?.architectures ?? [];
  const asked = wishes.architectures ?? (before ? [] : ["amd64" as const]);
  const architectures = [...new Set([...had, ...asked])].sort();
  const imageRepository = (wishes.imageRepository ?? before?.imageRepository ?? "registry.k8s.io").replace(
    /\/+$/,
    "",
  );
  const { everywhere, controlPlane } = imagesOf(
    {
      imageRepository,
      kubernetesVersion: `v${version}`,
      etcd: { local: { imageTag: wishes.etcdTag ?? tags.etcd } },
      dns: { imageTag: wishes.corednsTag ?? tags.coredns },
    },
    release,
  );
  // containerd runs the release's sandbox image, and kubeadm insists on its own if that is another.
  const essential = [...everywhere, ...controlPlane, `${imageRepository}/pause:${tags.pause}`].map(
    spelledOut,
  );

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
  return { recipe: { architectures, imageRepository, images }, essential };
}
