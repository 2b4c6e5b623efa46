// The one gate between steps. Each rule gives the reason for waiting, or nothing.
import { isReady, readyCondition, type KubeNode } from "../api/nodes.ts";
import { STATIC_PODS } from "../host/static-pods.ts";
import { memberOf, perfectHealthRefusal, quorumRefusal, stopRefusal, type Member } from "./etcd.ts";

export interface ControlPlanePod {
  readonly node: string;
  readonly component: string;
  readonly ready: boolean;
  readonly version?: string;
  /** Identifies the static pod that it mirrors. */
  readonly hash?: string;
}

export interface Health {
  readonly members: readonly Member[];
  readonly nodes: readonly KubeNode[];
  readonly pods: readonly ControlPlanePod[];
}

export interface GatedNode {
  readonly name: string;
  readonly address?: string;
  readonly control_plane: boolean;
}

/** A dead node's pods go on looking Ready for a while, but its etcd member does not. */
const serves = ({ members, pods }: Health, node: string) =>
  memberOf(members, { name: node })?.healthy !== false &&
  pods.some((pod) => pod.node === node && pod.component === "kube-apiserver" && pod.ready);

/** For disturbing a node. `strict` asks every etcd member to be healthy, as kubeadm's joins and upgrades do. */
export function disruptionRefusal(health: Health, node: GatedNode, strict = false): string | undefined {
  const { members, pods } = health;
  if (!node.control_plane) return quorumRefusal(members);
  const refusal = strict ? perfectHealthRefusal(members) : stopRefusal(members, memberOf(members, node));
  if (refusal) return refusal;
  const others = [...new Set(pods.map((pod) => pod.node))].filter((name) => name !== node.name);
  if (others.length === 0 || others.some((name) => serves(health, name))) return undefined;
  return `no other API server is ready, on ${others.join(" or ")}`;
}

export interface Expectation {
  readonly ready: boolean;
  readonly kubeletVersion?: string;
  readonly bootId?: string;
}

/** For calling a node recovered. */
export function recoveryRefusal(health: Health, node: GatedNode, expected: Expectation): string | undefined {
  const found = health.nodes.find(({ metadata }) => metadata.name === node.name);
  if (!found) return "its Node has not registered";
  const { kubeletVersion, bootID } = found.status?.nodeInfo ?? {};
  if (expected.bootId && bootID !== expected.bootId) return "its kubelet has not reported since the reboot";
  if (expected.kubeletVersion && kubeletVersion?.match(/[\d.]+/)?.[0] !== expected.kubeletVersion) {
    return `its kubelet still reports ${kubeletVersion}`;
  }
  if (expected.ready && !isReady(found)) return readyCondition(found)?.message ?? "its Node is not Ready";
  if (!node.control_plane) return undefined;

  const member = memberOf(health.members, node);
  if (!member) return "it is not a member of etcd";
  const isUp = (component: string) =>
    health.pods.some((pod) => pod.node === node.name && pod.component === component && pod.ready);
  const down = STATIC_PODS.filter((component) => !isUp(component));
  return perfectHealthRefusal([member]) ?? (down.length > 0 ? `${down.join(", ")} not ready` : undefined);
}
