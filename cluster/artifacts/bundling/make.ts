import { dirname, join } from "node:path";
import PQueue from "p-queue";
import { KeelsonError, messageOf } from "../../../engine/errors.ts";
import { existsSync, mkdir, readdir, rename, rm, writeFile } from "../../../engine/files.ts";
import { loadRelease, type Release } from "../../versions.ts";
import { manifestPath, readManifest, type Manifest } from "../bundle.ts";
import { readLogins } from "../images/credentials.ts";
import { parseReference } from "../images/reference.ts";
import { RemoteImage } from "../images/registry.ts";
import { kubeadmTags } from "../images/tags.ts";
import { whileLocked } from "../transfer/lock.ts";
import { fileItem, imageItem, type Fetching, type Item } from "./items.ts";
import { foreignPaths, recipeOf, versionOf, type Wanted, type Wishes } from "./recipe.ts";
import { faultyFiles, stillToAdd, summaryOf, type Summary } from "./verify.ts";

const AT_ONCE = 6;

export interface BundleOptions extends Wishes, Fetching {
  readonly versionsFile?: string;
  readonly registryMirrors?: ReadonlyMap<string, string>;
  /** A file like Docker's config.json. */
  readonly registryAuth?: string;
  readonly report: (line: string) => void;
}

/** All that went wrong in one run. */
export class BundleError extends KeelsonError {
  readonly failures: readonly KeelsonError[];

  constructor(message: string, failures: readonly KeelsonError[]) {
    super(message);
    this.failures = failures;
  }
}

/** One failure stops no other job. */
async function doAll(jobs: readonly (() => Promise<void>)[], { signal }: BundleOptions, verdict: string) {
  const queue = new PQueue({ concurrency: AT_ONCE });
  const outcomes = await Promise.allSettled(jobs.map((job) => queue.add(job)));
  signal?.throwIfAborted();
  const failures = outcomes.flatMap((outcome): unknown[] =>
    outcome.status === "rejected" ? [outcome.reason] : [],
  );
  for (const failure of failures) if (!(failure instanceof KeelsonError)) throw failure;
  if (failures.length > 0) throw new BundleError(verdict, failures as KeelsonError[]);
}

/** A file appears whole or not at all. */
async function place<Result>(path: string, write: (draft: string) => Promise<Result>): Promise<Result> {
  const draft = `${path}.partial`;
  try {
    await mkdir(dirname(path), { recursive: true });
    const result = await write(draft);
    await rename(draft, path);
    return result;
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => undefined);
    if (cause instanceof KeelsonError) throw cause;
    throw new KeelsonError(`Could not write ${path}: ${messageOf(cause)}`, { cause });
  }
}

async function earlierManifest(folder: string): Promise<Manifest | undefined> {
  if (existsSync(manifestPath(folder))) return readManifest(folder);
  const other = (await readdir(folder)).find((name) => !/^(\.|manifest\.json\.|lost\+found$)/.test(name));
  if (other === undefined) return undefined;
  throw new KeelsonError(`${folder} holds ${other}, and is not a bundle`, {
    hint: "Name a new or empty folder.",
  });
}

async function tagsOf(version: string, release: Release, options: BundleOptions) {
  const { etcdTag: etcd, corednsTag: coredns } = options;
  return etcd && coredns ? { etcd, coredns, pause: release.pauseTag } : kubeadmTags(version, options);
}

/** Finds all that the manifest lacks. Of the user's images, the recipe loses the builds that do not exist. */
async function lookUp(manifest: Required<Manifest>, { sources, essential }: Wanted, options: BundleOptions) {
  const { files, images } = stillToAdd(manifest);
  const { registryMirrors = new Map<string, string>() } = options;
  const access = { ...options, registryMirrors, logins: readLogins(options.registryAuth) };
  const items: Item[] = [];
  const unbuilt = new Set<unknown>();

  async function findImage(name: string) {
    const remote = new RemoteImage(parseReference(name), access);
    const lacking = [];
    for (const wanted of images.filter((image) => image.name === name)) {
      const item = await imageItem(wanted, remote, options);
      if (item) items.push(item);
      else lacking.push(wanted);
    }
    if (lacking.length === 0) return;
    const lack = `${name} is not built for ${lacking.map(({ arch }) => `linux/${arch}`).join(" or ")}`;
    const isUseless = lacking.length === manifest.recipe.images.filter((image) => image.name === name).length;
    if (isUseless || essential.includes(name)) throw new KeelsonError(lack);
    options.report(`warning: ${lack}`);
    for (const wanted of lacking) unbuilt.add(wanted);
  }

  const lackingFiles = sources.filter((source) =>
    files.some(({ component, arch }) => component === source.component && arch === source.arch),
  );
  const jobs = [
    ...lackingFiles.map((file) => async () => void items.push(await fileItem(file, options))),
    ...[...new Set(images.map(({ name }) => name))].map((name) => () => findImage(name)),
  ];
  await doAll(jobs, options, "Nothing was added to the bundle");
  const built = manifest.recipe.images.filter((image) => !unbuilt.has(image));
  return { items, recipe: { ...manifest.recipe, images: built } };
}

/** What is missing or damaged is left out, to be added again. */
async function soundEntries(folder: string, earlier: Manifest, wanted: Wanted, options: BundleOptions) {
  const faulty = await faultyFiles(folder, earlier, options.signal);
  for (const [path, fault] of faulty) options.report(`${path} ${fault}`);
  const lost = foreignPaths(earlier, wanted).filter((path) => faulty.has(path));
  if (lost.length > 0) {
    throw new KeelsonError(`Keelson cannot fetch ${lost.join(", ")} again`, {
      hint: `Copy it back, or take it out of ${manifestPath(folder)}.`,
    });
  }
  const isSound = ({ path }: { path: string }) => !faulty.has(path);
  return { files: earlier.files.filter(isSound), images: earlier.images.filter(isSound) };
}

async function fill(folder: string, options: BundleOptions): Promise<Summary> {
  const earlier = await earlierManifest(folder);
  const version = versionOf(options, earlier);
  const release = await loadRelease(version, options.versionsFile);
  const imageTags = earlier?.imageTags ?? (await tagsOf(version, release, options));
  const wanted = await recipeOf(options, earlier, release, version, imageTags);
  const sound = earlier ? await soundEntries(folder, earlier, wanted, options) : { files: [], images: [] };
  const manifest: Required<Manifest> = {
    format: 1,
    kubernetes: version,
    imageTags,
    recipe: wanted.recipe,
    ...sound,
  };
  const found = await lookUp(manifest, wanted, options);
  manifest.recipe = found.recipe;

  const saves = new PQueue({ concurrency: 1 });
  const save = () =>
    saves.add(() => {
      for (const entries of [manifest.files, manifest.images])
        entries.sort((a, b) => (a.path < b.path ? -1 : 1));
      return place(manifestPath(folder), (draft) =>
        writeFile(draft, `${JSON.stringify(manifest, null, 2)}\n`),
      );
    });
  async function add(item: Item) {
    const { entry } = item;
    const sha256 = await place(join(folder, entry.path), (draft) => item.write(draft));
    if ("name" in entry) manifest.images.push({ ...entry, sha256 });
    else manifest.files.push({ ...entry, sha256 });
    await save();
    options.report(`added ${item.label}`);
  }
  await save();
  await doAll(
    found.items.map((item) => () => add(item)),
    options,
    "The bundle is unfinished. Run this again to go on",
  );
  return summaryOf(folder, manifest);
}

/** Makes, finishes, mends or extends the bundle in `folder`. What is there and intact stays. */
export async function makeBundle(folder: string, options: BundleOptions): Promise<Summary> {
  let hasWaited = false;
  function onWait() {
    if (!hasWaited) options.report(`waiting for another run to finish with ${folder}`);
    hasWaited = true;
  }
  try {
    await mkdir(folder, { recursive: true });
    return await whileLocked(manifestPath(folder), { ...options, onWait }, (signal) =>
      fill(folder, { ...options, signal }),
    );
  } catch (cause) {
    if (!(cause instanceof Error && "syscall" in cause)) throw cause;
    throw new KeelsonError(`Could not use ${folder}: ${cause.message}`, { cause });
  }
}
