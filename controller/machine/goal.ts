// What a machine is meant to have: its version and its effective settings.
import { scrypt } from "node:crypto";
import { promisify } from "node:util";
import { CLUSTER_SETTINGS, SETTING_NAMES } from "../../cluster/settings.ts";
import { entriesOf, own, type ValueMap } from "../../engine/values.ts";
import type { Context } from "../context.ts";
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
  readonly shared: string;
  readonly endpoint: string;
  /** A digest of all else that bears on whether a Playbook succeeds. */
  readonly means: string;
  /** Its software may come from a bundle, in which case its node can pull no images. */
  readonly mayBeOffline: boolean;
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
class StoreDigests {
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

function goalOf(
  machine: Machine,
  host: string,
  cluster: Cluster,
  inventory: Inventory,
  stored: readonly string[],
): Goal {
  const nodes = { [host]: { groups: [ROLE_GROUPS[machine.spec.role]], vars: settingsOf(machine, cluster) } };
  const variables = variablesOf(hostsOf(narrowed(inventory.spec, nodes)), host);
  const those = (test: (name: string) => boolean) =>
    Object.fromEntries(entriesOf(variables).filter(([name]) => test(name)));
  /** The variables that pass `test`, and those that their templates name. */
  function withSources(test: (name: string) => boolean): ValueMap {
    const names = new Set(Object.keys(those((name) => test(name) && !MEANS.test(name))));
    for (const name of names) {
      const text = JSON.stringify(own(variables, name)) ?? "";
      for (const word of text.includes("{{") ? (text.match(/\w+/g) ?? []) : []) names.add(word);
    }
    return those((name) => names.has(name));
  }
  // An Inventory serves other playbooks too, and their variables are no reason to touch a node.
  const isSetting = (name: string) =>
    SETTING_NAMES.includes(name) ||
    name.startsWith("kernel_") ||
    Object.hasOwn(nodes[host]?.vars ?? {}, name);
  const { project, playbooks, executor, timeout, adopt, varsFrom = [] } = cluster.spec;
  const { credentialsRef, hostCredentials, hostKeys } = inventory.spec;
  const running = [
    machine.spec.project ?? project,
    machine.spec.creationTimeout,
    playbooks,
    executor,
    timeout,
    adopt,
  ];
  return {
    version: wantedVersion(machine, cluster),
    settings: digestOf(withSources(isSetting), stored),
    shared: digestOf(
      withSources((name) => Object.hasOwn(CLUSTER_SETTINGS, name)),
      stored.slice(0, varsFrom.length),
    ),
    endpoint: digestOf(withSources((name) => name.startsWith("control_plane_"))),
    mayBeOffline: variables.kube_bundle !== undefined || stored.length > 0,
    means: digestOf(variables, running, credentialsRef, hostCredentials?.[host], hostKeys),
  };
}

/** Every decision in a cluster needs many machines' goals, so each is worked out once. */
export class Goals {
  readonly #digests: StoreDigests;
  readonly #known = new Map<string, { readonly inputs: string; readonly goal: Goal }>();

  constructor({ api, machines }: Context) {
    this.#digests = new StoreDigests(api);
    machines.onChange((now, before) => {
      if (before && before.metadata.uid !== now?.metadata.uid) this.#known.delete(before.metadata.uid);
    });
  }

  /** Throws if something that the machine refers to is missing or invalid. */
  async of(machine: Machine, host: string, cluster: Cluster, inventory: Inventory): Promise<Goal> {
    const { namespace, uid } = machine.metadata;
    const stored = await Promise.all(
      varsFromOf(machine, cluster).map((source) => this.#digests.of(namespace, source)),
    );
    const versions = [machine, cluster, inventory].map(
      ({ metadata }) => `${metadata.uid} ${metadata.generation}`,
    );
    const inputs = [host, ...versions, ...stored].join();
    const known = this.#known.get(uid);
    const goal = known?.inputs === inputs ? known.goal : goalOf(machine, host, cluster, inventory, stored);
    this.#known.set(uid, { inputs, goal });
    return goal;
  }
}
