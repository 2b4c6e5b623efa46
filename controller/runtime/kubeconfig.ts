// Finds out which API server to talk to, and as whom.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { KeelsonError, messageOf } from "../../engine/errors.ts";

function parse(text: string, source: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromString(text);
  } catch (error) {
    // Further lines quote the text, which holds keys.
    throw new KeelsonError(`${source} is not valid: ${messageOf(error).split("\n")[0]}`);
  }
  return config;
}

function usable(config: KubeConfig, source: string): KubeConfig {
  if (!URL.canParse(config.getCurrentCluster()?.server ?? "")) {
    throw new KeelsonError(`${source} has no current context with a server's URL`);
  }
  return config;
}

export const configFromText = (text: string): KubeConfig =>
  usable(parse(text, "The kubeconfig"), "The kubeconfig");

/** As for kubectl, missing files are passed over, and the first to define a name wins. */
function configFromFiles(paths: readonly string[]): KubeConfig {
  const configs = paths.filter(existsSync).map((path) => {
    const config = parse(readFileSync(path, "utf8"), path);
    config.makePathsAbsolute(dirname(path));
    return config;
  });
  if (configs.length === 0) {
    throw new KeelsonError(
      `There is no kubeconfig at ${paths.join(" or ")}. Name one in KUBECONFIG, or run in a pod.`,
    );
  }
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: configs.flatMap(({ clusters }) => clusters),
    users: configs.flatMap(({ users }) => users),
    contexts: configs.flatMap(({ contexts }) => contexts),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext ?? "",
  });
  return usable(merged, paths.join(delimiter));
}

/** The library's own search ends at localhost:8080, and prefers the home folder to the pod. */
export function configFromEnvironment(): KubeConfig {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  if (KUBECONFIG) return configFromFiles(KUBECONFIG.split(delimiter));
  if (!KUBERNETES_SERVICE_HOST) return configFromFiles([join(homedir(), ".kube", "config")]);
  const config = new KubeConfig();
  config.loadFromCluster();
  return usable(config, "The pod's environment");
}
