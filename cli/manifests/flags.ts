import { InvalidArgumentError, Option, type Command } from "commander";
import { parseReference } from "../../cluster/artifacts/images/reference.ts";
import type { Installation } from "../../controller/install/deployment.ts";
import manifest from "../../package.json" with { type: "json" };

export interface ManifestsFlags extends Installation {
  readonly crds?: boolean;
  readonly runner?: string;
}

function namespace(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("A namespace has up to 63 lower-case letters, digits and inner hyphens.");
}

function image(text: string): string {
  try {
    parseReference(text);
    return text;
  } catch {
    throw new InvalidArgumentError(
      "Write [REGISTRY/]PATH[:TAG][@sha256:DIGEST], with the path in lower case.",
    );
  }
}

function replicas(text: string): number {
  if (!/^\d{1,2}$/.test(text)) throw new InvalidArgumentError("It must be a number from 0 to 99.");
  return Number(text);
}

export function defineManifestsFlags(command: Command): Command {
  command
    .description("Print the YAML that installs the controller")
    .option("-n, --namespace <name>", "where the controller runs", namespace, "keelson-system")
    .option(
      "--image <name>",
      "the image that you built from the Dockerfile",
      image,
      `keelson:${manifest.version}`,
    )
    .option("--replicas <count>", "how many pods; one leads and the others stand by", replicas, 1);
  const installing = command.options.map((option) => option.attributeName());
  return command
    .addOption(new Option("--crds", "print only the CustomResourceDefinitions").conflicts(installing))
    .addOption(
      new Option("--runner <namespace>", "print only the account that lets Playbooks there run as Jobs")
        .argParser(namespace)
        .conflicts([...installing, "crds"]),
    );
}
