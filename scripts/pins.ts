// Adds upstream's newer patch releases to the versions files: npm run pins -- [FILE...]
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import PQueue from "p-queue";
import semver from "semver";
import { getText } from "../cluster/artifacts/transfer/http.ts";
import { publishedChecksum, upstreamFile } from "../cluster/artifacts/upstream.ts";
import { versionsFolder } from "../cluster/folders.ts";
import {
  ARCHITECTURES,
  COMPONENTS,
  isPatchRelease,
  knownMinors,
  KUBERNETES_PROGRAMS,
  newestPinned,
  readRelease,
  type Component,
  type Release,
} from "../cluster/versions.ts";
import { KeelsonError } from "../engine/errors.ts";

const requests = new PQueue({ concurrency: 8 });
const answers = new Map<string, Promise<string>>();

/** GitHub's API allows few anonymous requests, and the files share most of theirs. */
function read(url: string): Promise<string> {
  const answer = answers.get(url) ?? requests.add(() => getText(url, {}));
  answers.set(url, answer);
  return answer;
}

async function patchesOf(minor: string): Promise<string[]> {
  const url = `https://dl.k8s.io/release/stable-${minor}.txt`;
  const newest = (await read(url)).trim().replace(/^v/, "");
  if (!isPatchRelease(newest) || !newest.startsWith(`${minor}.`)) {
    throw new KeelsonError(`${url} does not name a patch release of ${minor}`);
  }
  return Array.from({ length: semver.patch(newest) + 1 }, (_, patch) => `${minor}.${patch}`).reverse();
}

/** A move to another minor can change what a host needs, so that is left to a person. */
async function newestInSeries(release: Release, component: Component): Promise<string> {
  const pinned = newestPinned(release, component);
  const repository = /^https:\/\/github\.com\/([^/]+\/[^/]+)\//.exec(release.components[component].url)?.[1];
  if (!repository) return pinned;
  const listing = await read(`https://api.github.com/repos/${repository}/releases?per_page=100`);
  const releases = JSON.parse(listing) as { tag_name: string; draft: boolean; prerelease: boolean }[];
  const versions = releases
    .filter(({ draft, prerelease }) => !draft && !prerelease)
    .map(({ tag_name }) => tag_name.replace(/^v/, ""));
  return semver.maxSatisfying(versions.filter(isPatchRelease), `~${pinned}`) ?? pinned;
}

/** A pin that exists is never fetched again: its worth is that it does not follow upstream. */
async function pinsOf(release: Release, component: Component, version: string) {
  const sums = ARCHITECTURES.map(async (arch) => {
    const file = upstreamFile(release, component, version, arch);
    return [arch, file.pin ?? (await requests.add(() => publishedChecksum(file, {})))] as const;
  });
  return [version, Object.fromEntries(await Promise.all(sums))] as const;
}

async function refreshed(path: string) {
  const release = await readRelease(path);
  const added: string[] = [];
  const components = COMPONENTS.map(async (component) => {
    const before = Object.keys(release.components[component].sha256);
    const versions = KUBERNETES_PROGRAMS.includes(component)
      ? semver.rsort([...new Set([...before, ...(await patchesOf(release.minor))])])
      : [await newestInSeries(release, component)];
    added.push(
      ...versions.filter((version) => !before.includes(version)).map((version) => `${component} ${version}`),
    );
    const pins = await Promise.all(versions.map((version) => pinsOf(release, component, version)));
    return [component, { ...release.components[component], sha256: Object.fromEntries(pins) }] as const;
  });
  const text = JSON.stringify(
    { ...release, components: Object.fromEntries(await Promise.all(components)) },
    null,
    2,
  );
  return { path, text, added: added.sort() };
}

try {
  const given = process.argv.slice(2);
  const shipped = (await knownMinors()).map((minor) => join(versionsFolder, `${minor}.json`));
  for (const { path, text, added } of await Promise.all(
    (given.length > 0 ? given : shipped).map(refreshed),
  )) {
    if (added.length > 0) await writeFile(path, `${text}\n`);
    console.log(`${path}: ${added.length > 0 ? `pinned ${added.join(", ")}` : "up to date"}`);
  }
} catch (error) {
  if (!(error instanceof KeelsonError)) throw error;
  console.error(`${error.message}\nNo file was changed.`);
  process.exit(1);
}
