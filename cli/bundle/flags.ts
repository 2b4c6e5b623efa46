import { InvalidArgumentError, Option, type Command } from "commander";

export interface BundleFlags {
  readonly verify?: boolean;
  readonly kubeVersion?: string;
  readonly arch?: string[];
  readonly network?: string[];
  readonly image?: string[];
  readonly imagesFrom?: string[];
  readonly imageRepository?: string;
  readonly etcdTag?: string;
  readonly corednsTag?: string;
  readonly versionsFile?: string;
  readonly mirror?: string;
  readonly registryMirror?: string[];
  readonly trustMirror?: boolean;
  readonly registryAuth?: string;
  readonly cache?: string;
  readonly timeout?: number;
}

const each = (value: string, earlier: string[] = []) => [...earlier, value];

function seconds(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError("It must be a number of seconds.");
  return Number(text);
}

export function defineBundleFlags(command: Command): Command {
  command
    .description("Make, finish, extend or verify an offline bundle of programs and images")
    .argument("<folder>", "the bundle")
    .option("--kube-version <version>", "the Kubernetes version, such as 1.36.4")
    .option("--arch <names>", "amd64 (the default), arm64, or both with a comma", each)
    .option("--network <name>", "also hold flannel, calico or cilium", each)
    .option("--image <name>", "an image of your own; may be repeated", each)
    .option("--images-from <file>", "more images, one a line", each)
    .option("--image-repository <prefix>", "kubeadm's imageRepository, if not registry.k8s.io")
    .option("--etcd-tag <tag>", "the etcd image's tag, if not kubeadm's")
    .option("--coredns-tag <tag>", "the CoreDNS image's tag, if not kubeadm's")
    .option("--versions-file <path>", "describes a minor that this Keelson does not know")
    .option("--mirror <url>", "serves upstream's files under HOST/PATH")
    .option("--registry-mirror <[registry=]url>", "pull from here, under the images' own names", each)
    .option("--trust-mirror", "take checksums and tags from a mirror even over plain http")
    .option("--registry-auth <file>", "logins, if not those in ~/.docker/config.json")
    .option("--cache <folder>", "where downloads are kept, if not in ~/.cache/keelson")
    .option("--timeout <seconds>", "how long a server may be silent (default: 60)", seconds);
  const making = command.options.map((option) => option.attributeName());
  return command.addOption(new Option("--verify", "check every file, and change nothing").conflicts(making));
}
