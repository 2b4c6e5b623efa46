import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { UnreachableError } from "../../engine/errors.ts";
import type { TaskContext } from "../../engine/modules/module.ts";
import { parseAddress } from "../../engine/transport/target.ts";
import { toText, type ValueMap } from "../../engine/values.ts";
import { isApiReady, observeCluster, type ClusterState } from "../api/cluster.ts";
import { textAt, valueAt } from "../config/overrides.ts";
import { anyHost } from "../host/any-host.ts";
import { takeClusterLock, type ClusterLock } from "../host/cluster-lock.ts";
import { INIT_MARKER } from "../host/kubeadm.ts";
import { observeHost } from "../host/observe.ts";
import type { HostState } from "../host/state.ts";
import { problemOf, type Problem } from "../problems.ts";
import { holdsCluster, isStranger, type Candidate } from "../rules/membership.ts";
import { settingsOf, type ExistingCluster } from "../rules/running.ts";
import { readEarly, readSettings, type NamedSettings } from "../rules/settings.ts";
import type { ClusterSettings } from "../settings.ts";
import { withCaFiles } from "./ca-files.ts";

export interface SurveyedHost {
  readonly name: string;
  readonly controlPlane: boolean;
  readonly worker: boolean;
  readonly targeted: boolean;
  /** The name or address by which Keelson reaches it. */
  readonly connectedAs: string;
  /** Absent if it is not targeted, or its settings are invalid. */
  readonly settings?: NamedSettings;
  /** Absent if it could not be inspected, and then `failure` says why. */
  readonly state?: HostState;
  readonly failure?: Problem & { readonly unreachable: boolean };
}

export interface Running extends ClusterState, ExistingCluster {
  /** The control planes that hold it. The first has just answered. */
  readonly via: readonly string[];
  readonly caHash?: string;
}

/** All that preflight found out before it knew what to look for. */
export interface Survey {
  /** Every control plane and every targeted host, in the order in which the playbooks take them. */
  readonly hosts: readonly SurveyedHost[];
  readonly running?: Running;
  /** Why no API answered, although a host holds a cluster. */
  readonly apiFailures: readonly Problem[];
  readonly given: ReadonlyMap<string, ValueMap>;
  /** Absent if they are invalid. */
  readonly settings?: ClusterSettings;
  readonly settingsProblems: readonly Problem[];
  readonly lock: ClusterLock;
  /** Where relative paths start. */
  readonly folder: string;
}

const CONCURRENT_HOSTS = 50;
const SETTLE_SECONDS = 90;

export const candidateOf = (host: SurveyedHost): Candidate => ({ ...host, kubeadm: host.state?.kubeadm });

export const isHolder = (host: SurveyedHost): boolean => holdsCluster(candidateOf(host));

export const onEach = <Item, Result>(items: readonly Item[], work: (item: Item) => Promise<Result>) =>
  new PQueue({ concurrency: CONCURRENT_HOSTS }).addAll(items.map((item) => () => work(item)));

async function inspect(host: SurveyedHost, task: TaskContext): Promise<SurveyedHost> {
  const onWait = () => task.progress(`Waiting for an earlier run's job on ${host.name}`);
  if (host.failure) return host;
  try {
    return { ...host, state: await observeHost(task.hostNamed(host.name), onWait) };
  } catch (error) {
    task.signal.throwIfAborted();
    const failure = { ...problemOf(error, [host.name]), unreachable: error instanceof UnreachableError };
    return { ...host, state: undefined, failure };
  }
}

/** Any control plane whose API answers can speak for the cluster. */
async function findRunning(hosts: readonly SurveyedHost[], task: TaskContext) {
  const holders = hosts.filter(isHolder);
  const apiFailures: Problem[] = [];
  for (const { name, state } of holders) {
    try {
      const cluster = await observeCluster(task.hostNamed(name));
      const caHash = state?.kubeadm.caHash;
      const peers = holders.filter((other) => other.name !== name && other.state?.kubeadm.caHash === caHash);
      const running: Running = {
        ...cluster,
        via: [name, ...peers.map((peer) => peer.name)],
        caHash,
        hasBuiltinNetwork: state?.hasBuiltinNetwork ?? false,
        isBeingCreated:
          !cluster.applied && holders.some((holder) => holder.state?.begun.includes(INIT_MARKER)),
      };
      return { running, apiFailures: [] };
    } catch (error) {
      task.signal.throwIfAborted();
      apiFailures.push(problemOf(error, [name]));
    }
  }
  return { apiFailures };
}

/** An ending cluster loses its quorum on the way, and each request would then wait for its timeout. */
async function findEnding(hosts: readonly SurveyedHost[], task: TaskContext) {
  const holders = hosts.filter(isHolder);
  const answers = await onEach(holders, ({ name }) => isApiReady(anyHost(task, [name])).catch(() => false));
  return findRunning(
    holders.filter((_, index) => answers[index]),
    task,
  );
}

const RESTARTS_CONTROL_PLANES = ["upgrade", "reconfigure", "maintain", "renew_certs"];

/** Just after a killed run, a control plane may still be coming back. That is not yet a reason to refuse. */
async function findSettled(hosts: readonly SurveyedHost[], task: TaskContext, waits: boolean) {
  const wasDisturbed = ({ controlPlane, state }: SurveyedHost) =>
    controlPlane && state?.begun.some((name) => RESTARTS_CONTROL_PLANES.includes(name));
  const deadline = performance.now() + (waits && hosts.some(wasDisturbed) ? SETTLE_SECONDS * 1000 : 0);
  for (;;) {
    const found = await findRunning(hosts, task);
    if (found.running?.members.every(({ healthy }) => healthy) || performance.now() >= deadline) return found;
    task.progress("Waiting for the control plane to settle after an earlier run");
    await sleep(2000, undefined, { signal: task.signal });
  }
}

/** The survey with its settings read. What the inventory leaves out is taken from `cluster`. */
export function withSettings(found: Omit<Survey, "settingsProblems">, cluster?: ExistingCluster): Survey {
  const { given, problems: unreadable } = withCaFiles(found.given, found.folder);
  const { cluster: settings, nodes, problems } = readSettings(given, cluster && settingsOf(cluster));
  const hosts = found.hosts.map((host) => ({ ...host, settings: nodes.get(host.name) }));
  return { ...found, hosts, settings, settingsProblems: [...unreadable, ...problems] };
}

export interface Approach {
  readonly name: string;
  /** Whether the run may change this control plane, so that it has to lock the cluster. */
  readonly locks: (host: SurveyedHost) => boolean;
  /** It needs the API, and so waits for one that is restarting. */
  readonly needsApi: boolean;
}

/** Looks at the targeted hosts, every control plane, and the API. Apart from the lock, it changes nothing. */
export async function survey(approach: Approach, given: Survey["given"], task: TaskContext): Promise<Survey> {
  const controlPlanes = new Set(task.inventory.hostsOf("control_plane"));
  const workers = new Set(task.inventory.hostsOf("workers"));
  const hostvars = task.variables.get("hostvars");
  const targetedWorkers = [...workers].filter((name) => given.has(name));
  const listed = [...new Set([...controlPlanes, ...targetedWorkers, ...given.keys()])].map((name) => ({
    name,
    controlPlane: controlPlanes.has(name),
    worker: workers.has(name),
    targeted: given.has(name),
    connectedAs: parseAddress(toText(valueAt(hostvars, name, "ansible_host") ?? name)) ?? name,
  }));
  let hosts = await onEach(listed, (host) => inspect(host, task));
  const early = readEarly(given);
  // Another cluster's hosts are neither locked nor asked.
  const ours = () => hosts.filter(({ state }) => !isStranger(state?.kubeadm, early));

  const locks =
    !task.checkMode && hosts.some((host) => host.controlPlane && host.targeted && approach.locks(host));
  const lockable = ours().filter(({ controlPlane, state }) => locks && controlPlane && state);
  const lock = {
    // Built-in playbooks that follow one another in a run are one holder.
    holder: textAt(task.variables.get("kube_cluster"), "lock", "holder") ?? randomUUID(),
    operation: approach.name,
    // Inventories differ in their names and their order.
    hosts: lockable
      .toSorted((a, b) => ((a.state?.machineId ?? "") < (b.state?.machineId ?? "") ? -1 : 1))
      .map(({ name }) => name),
  };
  if (locks) {
    await takeClusterLock(lock, task);
    hosts = await onEach(hosts, (host) => inspect(host, task));
  }
  const found =
    early.cluster_is_ending && approach.name === "reset"
      ? await findEnding(ours(), task)
      : await findSettled(ours(), task, approach.needsApi);
  const folder = toText(task.variables.get("inventory_dir") ?? ".");
  return withSettings({ ...found, hosts, given, lock, folder }, found.running);
}
