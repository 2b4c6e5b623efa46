import { parseReference } from "../../cluster/artifacts/images/reference.ts";
import { isMirrorUrl } from "../../cluster/artifacts/upstream.ts";
import { defaultCacheFolder } from "../../cluster/local-files.ts";
import { ARCHITECTURES, type Architecture } from "../../cluster/versions.ts";
import { at, KeelsonError } from "../../engine/errors.ts";
import { readText } from "../../engine/yaml/read.ts";
import type { BundleFlags } from "./flags.ts";

function architectureNamed(text: string): Architecture {
  const arch = ARCHITECTURES.find((name) => name === text.trim());
  if (!arch) throw new KeelsonError(`--arch takes ${ARCHITECTURES.join(" and ")}, not '${text}'`);
  return arch;
}

function imagesIn(file: string): string[] {
  return readText(file)
    .split("\n")
    .flatMap((line, index) => {
      const name = line.replace(/#.*/s, "").trim();
      if (name) at({ file, line: index + 1, column: line.indexOf(name) + 1 }, () => parseReference(name));
      return name || [];
    });
}

function mirrorUrl(flag: string, url: string): string {
  if (!isMirrorUrl(url))
    throw new KeelsonError(`${flag} must be an http or https URL, without credentials or a query`);
  return url;
}

function registryMirror(text: string): [string, string] {
  const [, registry = "*", url = ""] = /^(?:([^=/]+)=)?(.*)$/s.exec(text) ?? [];
  return [registry, mirrorUrl("--registry-mirror", url)];
}

export const bundleOptions = (flags: BundleFlags) => ({
  ...flags,
  version: flags.kubeVersion,
  architectures: flags.arch?.flatMap((list) => list.split(",")).map(architectureNamed),
  networks: flags.network,
  images: [...(flags.image ?? []), ...(flags.imagesFrom ?? []).flatMap(imagesIn)],
  mirror: flags.mirror && mirrorUrl("--mirror", flags.mirror),
  registryMirrors: new Map(flags.registryMirror?.map(registryMirror)),
  cache: flags.cache ?? defaultCacheFolder(),
  silenceSeconds: flags.timeout,
});
