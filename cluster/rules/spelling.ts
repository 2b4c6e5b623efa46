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

const meaningOf = (name: string) =>
  memo(
    meanings,
    name,
    () => OTHER_NAMES.get(name) ?? SETTING_NAMES.find((ours) => typoDistance(name, ours) <= 1) ?? "",
  );

/** Variables that look like a setting which is not set, and so would silently leave it at its default. */
export function misspellings(variableNames: Iterable<string>): string[] {
  const names = new Set(variableNames);
  return [...names].flatMap((name) => {
    const meant = meaningOf(name);
    return meant && !names.has(meant) && !SETTING_NAMES.includes(name)
      ? `${name} is not a setting: rename it to ${meant}, or set that as well`
      : [];
  });
}
