import { KeelsonError } from "../../engine/errors.ts";
import { defineModule } from "../../engine/modules/module.ts";
import { isIntact } from "../artifacts/cache.ts";
import { Meter } from "../artifacts/transfer/meter.ts";
import { importImage, missingImages, pullImages, unpinOtherTags } from "../host/images.ts";
import { install, isInstalled, isStaged, stage, stagedPath } from "../host/install.ts";
import { TEXT } from "./arguments.ts";

const FILE = { path: TEXT, sha256: { type: "string", pattern: "^[0-9a-f]{64}$" }, url: TEXT } as const;
const LOCAL_FILE = { type: "object", properties: FILE, required: ["path", "sha256"] } as const;

export const kubeFetch = defineModule({
  name: "kube_fetch",
  summary: "Verifies files on this machine, and downloads those that have a URL and are missing or damaged.",
  args: {
    files: {
      type: "array",
      items: LOCAL_FILE,
      description: "From `kube_plan.files`.",
    },
  },
  required: ["files"],
  async plan({ files }, task) {
    const intact = await Promise.all(files.map((file) => isIntact(file, task.signal)));
    const lacking = files.filter((_, index) => !intact[index]);
    const damaged = lacking.filter(({ url }) => url === undefined).map(({ path }) => path);
    if (damaged.length > 0) {
      throw new KeelsonError(`${damaged.join(", ")} does not match its checksum`, {
        hint: "Copy the bundle again, or mend it with keelson bundle. No host was changed.",
      });
    }
    const downloads = lacking.flatMap(({ url, path, sha256 }) => (url ? { url, path, sha256 } : []));
    if (downloads.length === 0) return {};

    async function apply() {
      const { download } = await import("../artifacts/transfer/download.ts");
      const meter = new Meter();
      const hint = "Without access to upstream, set HTTPS_PROXY, download_mirror or kube_bundle.";
      task.progress(`Downloading ${downloads.length} files`);
      const all = downloads.map((file) => download(file, { signal: task.signal, meter, hint }));
      // What one failure would cut short is worth keeping for the next run.
      await meter.reporting(
        (progress) => task.progress(`Downloaded ${progress}`),
        () => Promise.allSettled(all),
      );
      await Promise.all(all);
    }
    return { result: { downloads: downloads.map(({ url }) => url) }, change: { apply } };
  },
});

export const kubeStage = defineModule({
  name: "kube_stage",
  summary: "Sends files to the host, verified, where `kube_install` and `kube_restore` find them.",
  args: { files: { type: "array", items: LOCAL_FILE, description: "Files on this machine." } },
  required: ["files"],
  async plan({ files }, { host }) {
    const staged = await Promise.all(files.map((file) => isStaged(host, file)));
    const lacking = files.filter((_, index) => !staged[index]);
    async function apply() {
      for (const file of lacking) await stage(host, file);
    }
    return lacking.length > 0 ? { change: { apply } } : {};
  },
});

export const kubePull = defineModule({
  name: "kube_pull",
  summary: "Has the host pull the images that a staged kubeadm needs.",
  args: {
    kubeadm: { ...LOCAL_FILE, description: "As it was given to `kube_stage`." },
    config: { type: "string", description: "kubeadm's ClusterConfiguration." },
  },
  required: ["kubeadm", "config"],
  plan: ({ kubeadm, config }, { host }) => ({
    change: { apply: () => pullImages(host, stagedPath(kubeadm), config) },
  }),
});

export const kubeInstall = defineModule({
  name: "kube_install",
  summary: "Sends a program or an archive of programs to the host, verified, unless it is already there.",
  args: {
    artifact: {
      type: "object",
      properties: { ...FILE, component: { type: "string", pattern: "^[a-z][a-z-]*$" } },
      required: ["component", "path", "sha256"],
      description: "From a node's `install.files`.",
    },
    dest: { type: "string", pattern: "^/", description: "The folder for the programs." },
    members: { type: "string", description: "For a .tar.gz, the folder in it that holds them." },
  },
  required: ["artifact", "dest"],
  async plan({ artifact, ...placement }, { host }) {
    if (await isInstalled(host, artifact, placement)) return {};
    return { change: { apply: () => install(host, artifact, placement) } };
  },
});

export const kubeImages = defineModule({
  name: "kube_images",
  summary: "Imports image archives into containerd, and pins them against garbage collection.",
  args: {
    images: {
      type: "array",
      items: { type: "object", properties: { ...FILE, name: TEXT }, required: ["name", "path", "sha256"] },
      description: "From a node's `install.images`.",
    },
    exclusive: {
      type: "boolean",
      default: false,
      description: "Unpin their other tags, so that kubelet may remove those.",
    },
  },
  required: ["images"],
  async plan({ images, exclusive }, task) {
    const missing = images.length > 0 ? await missingImages(task.host, images) : [];
    if (missing.length === 0 && !(exclusive && images.length > 0)) return {};

    async function apply() {
      for (const image of missing) {
        task.progress(`Importing ${image.name}`);
        await importImage(task.host, image);
      }
      if (exclusive) await unpinOtherTags(task.host, images);
    }
    return { result: { imported: missing.map(({ name }) => name) }, change: { apply } };
  },
});
