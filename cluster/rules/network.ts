import { KeelsonError } from "../../engine/errors.ts";
import { isList } from "../../engine/values.ts";
import { contains, isReserved, overlap, prefixLength } from "../addresses.ts";
import { textAt, valueAt } from "../config/overrides.ts";
import { holdsVip } from "../config/vip.ts";
import type { HostState, InterfaceAddress } from "../host/state.ts";
import type { Problem } from "../problems.ts";
import type { ClusterSettings, NodeSettings } from "../settings.ts";

const POD_DEVICES = ["cni0", "flannel.1", "vxlan.calico", "tunl0", "cilium_host"];

/**
 * The host's address in the cluster: the one that its settings ask for, else the first of `preferred` that it
 * has, else that of its default route.
 */
export function chooseAddress(
  state: Pick<HostState, "addresses" | "defaultRouteDevice">,
  { node_address, node_subnet }: Pick<NodeSettings, "node_address" | "node_subnet">,
  preferred: readonly (string | undefined)[],
  vip?: string,
): InterfaceAddress {
  const { defaultRouteDevice } = state;
  const addresses = state.addresses.filter(({ address }) => address !== vip);
  const asked = node_address ?? node_subnet;
  const allowed = addresses.filter(({ address }) =>
    node_address ? address === node_address : !node_subnet || contains(node_subnet, address),
  );
  const chosen =
    preferred.flatMap((wanted) => allowed.filter(({ address }) => address === wanted))[0] ??
    allowed.find(({ device }) => device === defaultRouteDevice) ??
    (asked || allowed.length === 1 ? allowed[0] : undefined);
  if (chosen) return chosen;

  const held = addresses.map(({ address }) => address).join(", ") || "no IPv4 address";
  throw new KeelsonError(
    asked ? `has no address that matches ${asked}; it has ${held}` : `has no default route, and has ${held}`,
    { hint: "Set node_address or node_subnet." },
  );
}

/** Ranges that would shadow a network that the host is on. */
export function* overlapProblems(
  name: string,
  { addresses }: Pick<HostState, "addresses">,
  settings: ClusterSettings,
): Generator<Problem> {
  for (const setting of ["pod_subnet", "service_subnet"] as const) {
    for (const { device, network } of addresses) {
      if (POD_DEVICES.includes(device) || !overlap(settings[setting], network)) continue;
      const message = `${setting} ${settings[setting]} overlaps the network ${network} on ${device}`;
      yield { hosts: [name], message, hint: `Choose another ${setting}.` };
    }
  }
}

/** The built-in network routes straight to each node, so all must be on one link. */
export function* subnetProblems(
  arriving: readonly { readonly name: string; readonly own: InterfaceAddress }[],
  addressByNode: ReadonlyMap<string, string>,
): Generator<Problem> {
  for (const network of new Set(arriving.map(({ own }) => own.network))) {
    const outside = [...addressByNode].filter(([, address]) => !contains(network, address));
    const [first] = outside;
    if (!first) continue;
    const others = outside.length > 1 ? ` and ${outside.length - 1} more` : "";
    yield {
      hosts: arriving.filter(({ own }) => own.network === network).map(({ name }) => name),
      message: `the built-in network needs all nodes on one subnet, but ${network} lacks ${first[0]} (${first[1]})${others}`,
      hint: "Pick a shared one with node_subnet, or choose another pod_network, such as flannel.",
    };
  }
}

/** Each node gets a /24 of the pod range, unless the controller manager is told otherwise. */
export function* capacityProblems(settings: ClusterSettings, nodeCount: number): Generator<Problem> {
  const args = valueAt(settings.kubeadm_cluster_config, "controllerManager", "extraArgs");
  const mask = (isList(args) ? args : []).find((arg) =>
    textAt(arg, "name")?.startsWith("node-cidr-mask-size"),
  );
  const nodeBits = Number(valueAt(mask, "value") ?? 24);
  const room = Math.floor(2 ** (nodeBits - prefixLength(settings.pod_subnet)));
  if (nodeCount <= room) return;
  yield {
    hosts: [],
    message: `pod_subnet ${settings.pod_subnet} has a /${nodeBits} for ${room} of the ${nodeCount} nodes`,
  };
}

/** VRRP moves an address only among hosts on one link. */
export function* vipProblems(
  vip: string,
  hosts: readonly { name: string; controlPlane: boolean; own: InterfaceAddress; state: HostState }[],
): Generator<Problem> {
  for (const { name, controlPlane, own, state } of vip ? hosts : []) {
    if (!holdsVip(state) && state.addresses.some(({ address }) => address === vip)) {
      yield {
        hosts: [name],
        message: `already has the address ${vip}`,
        hint: "Choose a free control_plane_vip.",
      };
    } else if (controlPlane && isReserved(own.network, vip)) {
      yield { hosts: [], message: `control_plane_vip ${vip} is the first or last address of ${own.network}` };
    } else if (controlPlane && !contains(own.network, vip)) {
      const hint = "Choose an address there, or use control_plane_endpoint with a load balancer.";
      yield { hosts: [name], message: `control_plane_vip ${vip} is outside its subnet ${own.network}`, hint };
    }
  }
}
