import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { Script, sh } from "../../engine/transport/script.ts";
import { repositoryOf } from "../image-names.ts";
import type { Image } from "../plan.ts";
import { receiptHeader, receive, uploadOf } from "./install.ts";
import { ENVIRONMENT, INSTALLED } from "./paths.ts";
import { CTR } from "./static-pods.ts";

const imageReceipt = ({ name }: Image) => `${INSTALLED}/image-${encodeURIComponent(name)}`;

/** The images that containerd does not hold, or holds from another archive. */
export async function missingImages(host: Host, images: readonly Image[]): Promise<Image[]> {
  const checks = images.map(
    (image) => sh`if grep -qsxF ${receiptHeader(image)} ${imageReceipt(image)} &&
      echo "$held" | grep -qxF ${image.name}; then echo ${image.name}; fi`,
  );
  const script = sh`${ENVIRONMENT}
    [ -S /run/containerd/containerd.sock ] || exit 0
    held=$(${CTR} images list --quiet) || exit
    ${Script.join(checks)}`;
  const present = (await runOrFail(host, "list containerd's images", script)).toString().split("\n");
  return images.filter(({ name }) => !present.includes(name));
}

/** The image is pinned: were kubelet to collect it, an offline host could not get it back. */
export async function importImage(host: Host, image: Image): Promise<void> {
  const script = sh`${receive(image, `${INSTALLED}/.stage`)}
    ${CTR} images import "$stage/download"
    ${CTR} images label ${image.name} io.cri-containerd.pinned=pinned
    echo ${receiptHeader(image)} >${imageReceipt(image)}`;
  await runOrFail(host, `import the image ${image.name}`, script, { stdin: await uploadOf(image) });
}

/** Lets kubelet collect the images that these have replaced. */
export async function unpinOtherTags(host: Host, images: readonly Image[]): Promise<void> {
  const prefix = `${INSTALLED}/image-`;
  const listing = await runOrFail(host, "list the imported images", sh`find ${INSTALLED} -name 'image-*'`);
  const replaced = listing
    .toString()
    .split("\n")
    .map((path) => decodeURIComponent(path.slice(prefix.length)))
    .filter((name) => !images.some((image) => image.name === name))
    .filter((name) => images.some((image) => repositoryOf(image.name) === repositoryOf(name)));
  const steps = replaced.map(
    (name) =>
      sh`${CTR} images label ${name} io.cri-containerd.pinned= ; rm ${prefix}${encodeURIComponent(name)}`,
  );
  await runOrFail(host, "unpin the old images", sh`${ENVIRONMENT}\n${Script.join(steps)}`);
}

/** Pulls through the runtime, so that its mirrors, credentials and proxy apply. */
export async function pullImages(host: Host, kubeadm: string, config: string): Promise<void> {
  const script = sh`${ENVIRONMENT}; ${kubeadm} config images pull --config /dev/stdin`;
  await runOrFail(host, "pull the images", script, { stdin: config });
}
