import { isDeepStrictEqual } from "node:util";
import type { Schema } from "../../engine/schema/schema.ts";
import { inspect } from "../../engine/schema/validate.ts";
import { entriesOf, isMap, withSortedKeys, type ValueMap } from "../../engine/values.ts";
import type { Problem } from "../problems.ts";
import { CLUSTER_SETTINGS, NODE_SETTINGS, type ClusterSettings, type NodeSettings } from "../settings.ts";
import { clusterFaults, nodeFaults } from "./setting-faults.ts";

const CLUSTER_SCHEMA = { type: "object", properties: CLUSTER_SETTINGS } as const;
const NODE_SCHEMA = { type: "object", properties: NODE_SETTINGS } as const;

/** The settings that fit their schema, and what is wrong with the rest. One fault hides no other. */
function readValid(schema: Schema, given: ValueMap) {
  const read = (values: ValueMap) => inspect(schema, values, "the inventory", "variable");
  const { value, violations } = read(given);
  const faults = violations.map(({ message, hint }) =>
    hint ? `${message}. ${hint.replace(/\.$/, "")}` : message,
  );
  const rest = entriesOf(given).filter(([name]) => !violations.some(({ path }) => path[0] === name));
  const all = (violations.length > 0 ? read(Object.fromEntries(rest)).value : value) as ValueMap;
  return {
    // Files are rendered from these, and a mere change of order must not restart what reads them.
    value: withSortedKeys(
      Object.fromEntries(entriesOf(all).filter(([name]) => name in (schema.properties ?? {}))),
    ),
    faults,
  };
}

function readCluster(given: ValueMap) {
  const { value, faults } = readValid(CLUSTER_SCHEMA, given);
  const read = value as ClusterSettings;
  const settings = { ...read, kube_version: read.kube_version?.replace(/^v/, "") };
  for (const fault of clusterFaults(settings)) {
    faults.push(
      typeof given.kube_version === "number" && fault.startsWith("kube_version")
        ? `kube_version was read as the number ${given.kube_version}: write a whole version in quotes, such as "1.36.4"`
        : fault,
    );
  }
  return { settings, faults };
}

/** The settings that decide how hosts are approached, and so are needed before the cluster has filled in the rest. */
export function readEarly(
  givenByHost: ReadonlyMap<string, ValueMap>,
): Pick<ClusterSettings, "cluster_ca_hash" | "cluster_is_ending"> {
  const [first = {}] = givenByHost.values();
  return readCluster(Object.fromEntries(entriesOf(first))).settings;
}

export type NamedSettings = NodeSettings & { readonly node_name: string };

function readNode(host: string, given: ValueMap) {
  // A role label has no value, and YAML reads that as null.
  const node_labels = isMap(given.node_labels)
    ? Object.fromEntries(entriesOf(given.node_labels).map(([key, value]) => [key, value ?? ""]))
    : given.node_labels;
  const { value, faults } = readValid(NODE_SCHEMA, { ...given, node_labels });
  const settings: NamedSettings = { node_name: host.toLowerCase(), ...(value as NodeSettings) };
  return { settings, faults: [...faults, ...nodeFaults(settings.node_name, settings)] };
}

const HOW_TO_VARY: Readonly<Record<string, string>> = {
  kubelet_config: "For one node, use node_kubelet_config.",
};

/**
 * Validates each host's variables. What they leave out comes from `inherited`, which describes a cluster that
 * exists, and then from the defaults. What is invalid is left out, with problems that say why.
 */
export function readSettings(givenByHost: ReadonlyMap<string, ValueMap>, inherited: ValueMap = {}) {
  const problems: Problem[] = [];
  const nodes = new Map<string, NamedSettings>();
  const clusters = new Map<string, ClusterSettings>();
  for (const [host, given] of givenByHost) {
    const cluster = readCluster({ ...inherited, ...Object.fromEntries(entriesOf(given)) });
    if (cluster.faults.length === 0) clusters.set(host, cluster.settings);
    const node = readNode(host, given);
    if (node.faults.length === 0) nodes.set(host, node.settings);
    problems.push(...[...cluster.faults, ...node.faults].map((message) => ({ hosts: [host], message })));
  }

  const [first] = clusters;
  if (!first) return { nodes, problems };
  for (const name of Object.keys(CLUSTER_SETTINGS) as (keyof ClusterSettings)[]) {
    const others = [...clusters].filter(([, settings]) => !isDeepStrictEqual(settings[name], first[1][name]));
    if (others.length === 0) continue;
    const message = `${name} differs from ${first[0]}'s, but is one setting for the whole cluster`;
    const hint = HOW_TO_VARY[name] ?? "Set it under all.vars.";
    problems.push({ hosts: others.map(([host]) => host), message, hint });
  }
  return { cluster: first[1], nodes, problems };
}
