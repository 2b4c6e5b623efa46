// What a machine is meant to have: its version and its effective settings.
import { scrypt } from "node:crypto";
import { promisify } from "node:util";
import { entriesOf, type ValueMap } from "../../engine/values.ts";
import { Held, RECHECK_MS } from "../hold.ts";
import { hostsOf, narrowed, ROLE_GROUPS, variablesOf } from "../inventory/hosts.ts";
import { digestOf } from "../names.ts";
import type { Cluster } from "../resources/cluster.ts";
import type { VarsFrom } from "../resources/inputs.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Machine } from "../resources/machine.ts";
import type { Api } from "../runtime/api.ts";
import { readStore } from "../stores.ts";

export interface Goal {
  readonly version: string;
  /** Digests, as in the machine's record. */
  readonly settings: string;
  readonly endpoint: string;
  /** A digest of all else that bears on whether a Playbook succeeds. */
  readonly means: string;
}

/** These say how to reach a host, or how to go about an operation, and leave no trace on a node. */
const MEANS =
  /^(ansible_|drain_|download_|kube_(bundle|version|versions_file)$|(assume_yes|allow_unreachable|health_timeout|keep_software|node_hooks)$)/;

export const wantedVersion = (machine: Machine, cluster: Cluster): string =>
  (machine.spec.version ?? cluster.spec.version).replace(/^v/, "");

export const varsFromOf = (machine: Machine, cluster: Cluster): VarsFrom => [
  ...(cluster.spec.varsFrom ?? []),
  ...(machine.spec.varsFrom ?? []),
];

/** The settings that the cluster's and the machine's specs give the host. */
export function settingsOf(machine: Machine, { spec }: Cluster): ValueMap {
  const { controlPlaneEndpoint: { host, port, virtualIP } = {}, network = {} } = spec;
  const fields = {
    control_plane_vip: virtualIP,
    control_plane_endpoint: host && port ? `${host}:${port}` : host,
    pod_network: network.plugin,
    pod_subnet: network.podSubnet,
    service_subnet: network.serviceSubnet,
  };
  const settings = {
    ...spec.vars,
    ...machine.spec.vars,
    ...Object.fromEntries(entriesOf(fields)),
  } as ValueMap;
  // Other machines' runs log in to this host too, and take only the Inventory's word.
  const misplaced = Object.keys(settings).find((name) => name.startsWith("ansible_"));
  if (misplaced)
    throw new Held(
      "InvalidSettings",
      `${misplaced} belongs in the Inventory, not in a cluster's or machine's vars`,
    );
  return settings;
}

/** Digests of Secrets and ConfigMaps. A cluster's machines share them, so each is read only now and then. */
export class StoreDigests {
  readonly #api: Api;
  readonly #recent = new Map<string, Promise<string>>();

  constructor(api: Api) {
    this.#api = api;
  }

  of(namespace: string, source: VarsFrom[number]): Promise<string> {
    const key = JSON.stringify([namespace, source]);
    const known = this.#recent.get(key);
    if (known) return known;
    const digest = this.#compute(namespace, source);
    this.#recent.set(key, digest);
    setTimeout(() => this.#recent.delete(key), RECHECK_MS.missing).unref();
    return digest;
  }

  /** Slow to compute, since it ends up where those who may not read the Secret could guess at a password. */
  async #compute(namespace: string, source: VarsFrom[number]): Promise<string> {
    const keys = await readStore(this.#api, namespace, source);
    const quick = digestOf(Object.fromEntries(keys));
    return ((await promisify(scrypt)(quick, "keelson", 16)) as Buffer).toString("hex");
  }
}

/** Throws if something that the machine refers to is missing or invalid. */
export async function goalOf(
  machine: Machine,
  host: string,
  { cluster, inventory, digests }: { cluster: Cluster; inventory: Inventory; digests: StoreDigests },
): Promise<Goal> {
  const nodes = { [host]: { groups: [ROLE_GROUPS[machine.spec.role]], vars: settingsOf(machine, cluster) } };
  const variables = variablesOf(hostsOf(narrowed(inventory.spec, nodes)), host);
  const those = (areMeans: boolean) =>
    Object.fromEntries(entriesOf(variables).filter(([name]) => MEANS.test(name) === areMeans));
  const stored = await Promise.all(
    varsFromOf(machine, cluster).map((source) => digests.of(machine.metadata.namespace, source)),
  );
  const { project, playbooks, executor, timeout, adopt } = cluster.spec;
  const { credentialsRef, hostCredentials, hostKeys } = inventory.spec;
  return {
    version: wantedVersion(machine, cluster),
    settings: digestOf(those(false), stored),
    endpoint: digestOf(
      variables.control_plane_vip,
      variables.control_plane_vip_router_id,
      variables.control_plane_endpoint,
    ),
    means: digestOf(
      those(true),
      machine.spec.project ?? project,
      playbooks,
      executor,
      timeout,
      adopt,
      credentialsRef,
      hostCredentials?.[host],
      hostKeys,
    ),
  };
}
