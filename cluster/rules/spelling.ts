import { typoDistance } from "../../engine/errors.ts";
import { memo } from "../../engine/memo.ts";
import { SETTING_NAMES } from "../settings.ts";

/** What other installers call our settings. */
const OTHER_NAMES = new Map(
  Object.entries({
    kube_version: ["kubernetes_version", "k8s_version"],
    pod_subnet: ["pod_cidr", "pod_network_cidr", "kube_pods_subnet"],
    service_subnet: ["service_cidr", "kube_service_addresses"],
    pod_network: ["kube_network_plugin"],
    registries: ["containerd_registries_mirrors", "containerd_registry_auth"],
    no_proxy: ["additional_no_proxy"],
  }).flatMap(([ours, theirs]) => theirs.map((name) => [name, ours] as const)),
);

const meanings = new Map<string, string>();

function lookalikeOf(name: string): string {
  if (SETTING_NAMES.includes(name)) return "";
  return OTHER_NAMES.get(name) ?? SETTING_NAMES.find((ours) => typoDistance(name, ours) <= 1) ?? "";
}

const meaningOf = (name: string) => memo(meanings, name, () => lookalikeOf(name));

/** The variables that look like a setting but are none, each with the setting that may have been meant. */
export const misspellings = (variableNames: Iterable<string>): Record<string, string> =>
  Object.fromEntries(
    [...variableNames].flatMap((name) => (meaningOf(name) ? [[name, meaningOf(name)]] : [])),
  );
