// What a machine is meant to have: its version and its effective settings.
import { CLUSTER_SETTINGS, SETTING_NAMES } from "../../cluster/settings.ts";
import { entriesOf, own, type ValueMap } from "../../engine/values.ts";
import type { Context } from "../context.ts";
import { Held } from "../hold.ts";
import { hostsOf, narrowed, ROLE_GROUPS, variablesOf } from "../inventory/hosts.ts";
import { digestOf } from "../names.ts";
import type { Cluster } from "../resources/cluster.ts";
import type { VarsFrom } from "../resources/inputs.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Machine } from "../resources/machine.ts";
import { MEANS, StoreDigests, type Stored } from "./stored.ts";

export interface Goal {
  readonly version: string;
  /** Digests, as in the machine's record. */
  readonly settings: string;
  readonly shared: string;
  readonly endpoint: string;
  /** A digest of all else that bears on whether a Playbook succeeds. */
  readonly means: string;
  /** Its software comes from a bundle, so its node may be unable to pull images. */
  readonly mayBeOffline: boolean;
}

export const wantedVersion = (spec: { readonly version?: string } | undefined, cluster: Cluster): string =>
  (spec?.version ?? cluster.spec.version).replace(/^v/, "");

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

/** Machines store these digests, so a change in how they are made would roll every cluster. */
function goalOf(
  machine: Machine,
  host: string,
  cluster: Cluster,
  inventory: Inventory,
  stored: readonly Stored[],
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
  const storedSettings = stored.map(({ settings }) => settings);
  const running = [
    machine.spec.project ?? project,
    machine.spec.creationTimeout,
    playbooks,
    executor,
    timeout,
    adopt,
  ];
  return {
    version: wantedVersion(machine.spec, cluster),
    settings: digestOf(withSources(isSetting), storedSettings),
    shared: digestOf(
      withSources((name) => Object.hasOwn(CLUSTER_SETTINGS, name)),
      storedSettings.slice(0, varsFrom.length),
    ),
    endpoint: digestOf(withSources((name) => name.startsWith("control_plane_"))),
    mayBeOffline: variables.kube_bundle !== undefined || stored.some(({ namesBundle }) => namesBundle),
    means: digestOf(variables, stored, running, credentialsRef, hostCredentials?.[host], hostKeys),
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
    const inputs = [host, ...versions, ...stored.map(({ all }) => all)].join();
    const known = this.#known.get(uid);
    const goal = known?.inputs === inputs ? known.goal : goalOf(machine, host, cluster, inventory, stored);
    this.#known.set(uid, { inputs, goal });
    return goal;
  }
}
