import { defineModule, type TaskContext } from "../../engine/modules/module.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import { sh } from "../../engine/transport/script.ts";
import { observeHealth, staticPodsOf } from "../api/cluster.ts";
import { kubectlScript } from "../api/kubectl.ts";
import { renewClusterLock } from "../host/cluster-lock.ts";
import { moveLeader, observeEtcd, removeMember } from "../host/etcd.ts";
import type { NodeRef } from "../plan.ts";
import { memberOf, removalRefusal, without } from "../rules/etcd.ts";
import { disruptionRefusal, recoveryRefusal, type Health } from "../rules/health.ts";
import { waitUntil } from "../waiting.ts";
import { anyHost } from "../host/any-host.ts";
import { NODE, TEXT, TEXTS, TIMEOUT } from "./arguments.ts";

const LOCK = {
  type: "object",
  properties: { holder: TEXT, operation: TEXT, hosts: TEXTS },
  required: ["holder", "operation", "hosts"],
  description: "The run's lock on the control planes, which is renewed: `kube_cluster.lock`.",
} as const;

export const kubeGate = defineModule({
  name: "kube_gate",
  summary: "Waits until the cluster can bear a change to this node.",
  args: {
    node: NODE,
    lock: LOCK,
    strict: { type: "boolean", default: false, description: "Every etcd member has to be healthy." },
    timeout: TIMEOUT,
  },
  required: ["node", "lock"],
  async plan({ node, lock, strict, timeout }, task) {
    if (task.checkMode) return {};
    const api = anyHost(task, node.via);
    const obstacle = async () => disruptionRefusal(await observeHealth(api, node.name), node, strict);
    await waitUntil(
      `the cluster to be able to spare ${node.name}`,
      obstacle,
      task,
      timeout,
      "See `keelson status`.",
    );
    await renewClusterLock(lock, task);
    return {};
  },
});

/** A status that was reported before a restart would still look good, so these ask the processes themselves. */
async function checkAnswers(node: NodeRef, health: Health, task: TaskContext): Promise<string | undefined> {
  const wanted = await staticPodsOf(anyHost(task, node.via), node.name);
  if (!node.control_plane) return undefined;
  const { status } = await task.host.run(kubectlScript(["get", "--raw", "/readyz"]));
  if (status !== 0) return "its API server is not ready";
  // A new minor of kubelet replaces every static pod, some time after it has reported in.
  const outgoing = health.pods.filter((pod) => pod.node === node.name && !wanted.includes(pod.hash ?? ""));
  return outgoing.length > 0
    ? `${outgoing.map((pod) => pod.component).join(", ")} being replaced`
    : undefined;
}

export const kubeRecovery = defineModule({
  name: "kube_recovery",
  summary: "Waits until this host's kubelet, and its etcd member and control plane if it has them, are well.",
  args: {
    node: NODE,
    ready: { type: "boolean", default: true, description: "Its Node has to be Ready." },
    version: { type: "string", description: "The version that its kubelet has to report." },
    timeout: TIMEOUT,
  },
  required: ["node"],
  async plan({ node, ready, version, timeout }, task) {
    if (task.checkMode) return {};
    const api = anyHost(task, node.via);
    const bootId = (await runOrFail(task.host, "read the boot id", sh`cat /proc/sys/kernel/random/boot_id`))
      .toString()
      .trim();
    async function obstacle() {
      const health = await observeHealth(api, node.name);
      return (
        recoveryRefusal(health, node, { ready, kubeletVersion: version, bootId }) ??
        checkAnswers(node, health, task)
      );
    }
    await waitUntil(
      node.name,
      obstacle,
      task,
      timeout,
      "See `journalctl -u kubelet` there, and run the playbook again.",
    );
    return {};
  },
});

export const etcdLeave = defineModule({
  name: "etcd_leave",
  summary:
    "Removes a node's etcd member through a survivor, once that leaves a quorum, and leadership has moved.",
  args: { node: NODE, lock: LOCK, timeout: TIMEOUT },
  required: ["node", "lock"],
  async plan({ node, lock, timeout }, task) {
    const survivors = anyHost(task, node.via);
    /** etcd itself refuses a change for some seconds after an election or a join, so each step is tried again. */
    async function step() {
      const members = await observeEtcd(survivors);
      const member = memberOf(members, node);
      if (!member) return undefined;
      const refusal = removalRefusal(members, member);
      if (refusal) return refusal;
      const heir = without(members, member).find(({ healthy }) => healthy);
      if (member.leader && heir) await moveLeader(survivors, member, heir);
      await removeMember(survivors, member);
      return memberOf(await observeEtcd(survivors), node) && "it is still listed";
    }
    async function apply() {
      await renewClusterLock(lock, task);
      await waitUntil(`${node.name} to leave etcd`, step, task, timeout, "See `keelson status`.");
    }
    return memberOf(await observeEtcd(survivors), node) ? { change: { apply } } : {};
  },
});
