// A made-up Kubernetes 1.40: its versions file, and the files that upstream would serve for it.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { constantsUrl } from "../../../cluster/artifacts/images/tags.ts";
import { versionsFolder } from "../../../cluster/folders.ts";
import { scratch } from "../../support/scratch.ts";
import { sha256 } from "../fixtures.ts";

export const CONSTANTS = `package constants
const (
	// CoreDNSVersion = "v0.0.1" was the first
	DefaultEtcdVersion = "3.9.9-0"
	CoreDNSVersion = "v1.20.1"
	PauseVersion = "3.10.2"
)
var SupportedEtcdVersion = map[uint8]string{
	39: "3.7.1-0",
	40: "3.7.2-0",
}`;

const keyOf = (url) => url.replace("https://", "");

/** Adds a release of a component to `files`, with checksums in upstream's several shapes. Gives its pins. */
export function publish(files, { url, checksumUrl }, version, contentsOf = (address) => address) {
  const pins = ["amd64", "arm64"].map((arch) => {
    const fill = (template) => keyOf(template.replaceAll("{version}", version).replaceAll("{arch}", arch));
    const [file, list] = [fill(url), fill(checksumUrl)];
    const sum = sha256((files[file] = contentsOf(file)));
    files[list] = file.startsWith("dl.k8s.io") ? sum : `${files[list] ?? ""}${sum}  ${basename(file)}\n`;
    return [arch, sum];
  });
  return Object.fromEntries(pins);
}

/** 1.40.0 is pinned, and 1.40.1 only published. */
export function madeUpRelease(contentsOf) {
  const release = { ...JSON.parse(readFileSync(join(versionsFolder, "1.36.json"), "utf8")), minor: "1.40" };
  const files = {};
  for (const [name, component] of Object.entries(release.components)) {
    const version = name.startsWith("kube") ? "1.40.0" : "2.3.0";
    component.sha256 = { [version]: publish(files, component, version, contentsOf) };
    if (name.startsWith("kube")) publish(files, component, "1.40.1");
  }
  for (const version of ["1.40.0", "1.40.1"]) files[keyOf(constantsUrl(version))] = CONSTANTS;
  const versionsFile = join(scratch({ "1.40.json": JSON.stringify(release) }), "1.40.json");
  return { release, files, versionsFile };
}

export const imagesFor = (version) => [
  ...["apiserver", "controller-manager", "scheduler", "proxy"].map((name) => `kube-${name}:v${version}`),
  "pause:3.10.2",
  "etcd:3.7.2-0",
  "coredns/coredns:v1.20.1",
];
