// Times `keelson bundle` against a mirror and a registry on loopback: npx tsx test/bench/bundle.ts [MB]
import { randomBytes } from "node:crypto";
import { push, startRegistry } from "../cluster/artifacts/registry.ts";
import { imagesFor, madeUpRelease } from "../cluster/artifacts/releases.ts";
import { filesHandler, serve } from "../cluster/artifacts/servers.ts";
import { KEELSON, start } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const megabytes = Number(process.argv[2] ?? 100);
const contents = () => randomBytes(megabytes * 1e6);

async function time(label: string, argv: string[]) {
  const began = performance.now();
  const { status, stdout, stderr } = await start(argv, { env: { PATH: process.env.PATH, HOME: scratch() } })
    .done;
  if (status !== 0) throw new Error(stderr);
  console.log(`${label}: ${((performance.now() - began) / 1000).toFixed(2)} s`);
  return stdout;
}

const { files, versionsFile } = madeUpRelease((url) => (url.includes("amd64") ? contents() : url));
const mirror = await serve(filesHandler(files, [], ({ url }) => url.slice(1)));
const registry = await startRegistry(scratch());
try {
  for (const name of imagesFor("1.40.0")) await push(registry, name, { archs: ["amd64"], contents });
  const bundle = [process.execPath, KEELSON, "bundle"];
  const sources = ["--mirror", mirror.url, "--registry-mirror", registry.url, "--trust-mirror"];
  const make = [...bundle, "--kube-version", "1.40.0", "--versions-file", versionsFile, ...sources];
  const [folder, cache] = [scratch(), ["--cache", scratch()]];
  await time("with an empty cache", [...make, ...cache, folder]);
  await time("from the cache", [...make, ...cache, scratch()]);
  await time("with nothing to add", [...make, ...cache, folder]);
  const summary = await time("--verify", [...bundle, "--verify", folder]);
  await time("sha256sum", ["find", folder, "-type", "f", "-exec", "sha256sum", "{}", "+"]);
  console.log(summary.trim());
} finally {
  mirror.close();
  await registry.stop();
}
