import PQueue from "p-queue";
import type { TaskContext } from "../../engine/modules/module.ts";
import { parseAddress } from "../../engine/transport/target.ts";
import { toText, type ValueMap } from "../../engine/values.ts";
import { observeCluster, type ClusterState } from "../api/cluster.ts";
import { readBundle } from "../artifacts/bundle.ts";
import type { Source } from "../artifacts/select.ts";
import { valueAt } from "../config/overrides.ts";
import { observeHost } from "../host/observe.ts";
import type { HostState } from "../host/state.ts";
import { defaultCacheFolder, localPath, readIfPresent } from "../local-files.ts";
import { problemOf, type Problem } from "../problems.ts";
import { holdsCluster } from "../rules/membership.ts";
import { readSettings, type NamedSettings } from "../rules/settings.ts";
import type { ClusterSettings } from "../settings.ts";
import { loadRelease, type Release } from "../versions.ts";

export interface SurveyedHost {
  readonly name: string;
  readonly controlPlane: boolean;
  readonly worker: boolean;
  readonly targeted: boolean;
  /** The name or address by which Keelson reaches it. */
  readonly connectedAs: string;
  /** Absent if it is not targeted, or its settings are invalid. */
  readonly settings?: NamedSettings;
  /** Absent if it could not be inspected. */
  readonly state?: HostState;
}

/** All that preflight could find out. Whatever is absent though it was needed has a problem that says why. */
export interface Survey {
  readonly hosts: readonly SurveyedHost[];
  readonly settings?: ClusterSettings;
  readonly release?: Release;
  readonly source?: Source;
  readonly running?: ClusterState & { readonly coordinator: string; readonly hasBuiltinNetwork: boolean };
  readonly kubeconfig?: { readonly path: string; readonly text: string };
  readonly problems: readonly Problem[];
  readonly warnings: readonly Problem[];
}

const CONCURRENT_HOSTS = 50;

async function inspectHosts(names: readonly string[], task: TaskContext) {
  const states = new Map<string, HostState>();
  const failures = new Map<string, Problem>();
  const inspect = async (name: string) => {
    const onWait = () => task.progress(`Waiting for an earlier run's kubeadm on ${name}`);
    try {
      states.set(name, await observeHost(task.hostNamed(name), onWait));
    } catch (error) {
      task.signal.throwIfAborted();
      failures.set(name, problemOf(error, [name]));
    }
  };
  await new PQueue({ concurrency: CONCURRENT_HOSTS }).addAll(names.map((name) => () => inspect(name)));
  return { states, failures };
}

/** Any control plane whose API answers can coordinate. */
async function findRunning(hosts: readonly SurveyedHost[], task: TaskContext) {
  const problems: Problem[] = [];
  for (const host of hosts) {
    const { name, state } = host;
    if (!state || !holdsCluster({ ...host, kubeadm: state.kubeadm })) continue;
    try {
      const cluster = await observeCluster(task.hostNamed(name));
      return {
        running: { ...cluster, coordinator: name, hasBuiltinNetwork: state.hasBuiltinNetwork },
        problems: [],
      };
    } catch (error) {
      task.signal.throwIfAborted();
      problems.push(problemOf(error, [name]));
    }
  }
  return { problems };
}

async function readLocal(settings: ClusterSettings, folder: string) {
  const problems: Problem[] = [];
  const report = (error: unknown) => void problems.push(problemOf(error));
  const { kube_bundle, download_cache = defaultCacheFolder(), download_mirror, kubeconfig_path } = settings;

  const release = await loadRelease(settings.kube_version).catch(report);
  const source =
    kube_bundle === undefined
      ? { cache: localPath(download_cache, folder), mirror: download_mirror }
      : await readBundle(localPath(kube_bundle, folder)).then((bundle) => ({ bundle }), report);
  const path = kubeconfig_path && localPath(kubeconfig_path, folder);
  const kubeconfig = path ? await readIfPresent(path).then((text) => ({ path, text }), report) : undefined;
  return { release, source, kubeconfig, problems };
}

/** Looks at the targeted hosts, every control plane, the API and the operator's files. It changes nothing. */
export async function survey(givenByHost: ReadonlyMap<string, ValueMap>, task: TaskContext): Promise<Survey> {
  const { cluster: settings, nodes, problems: invalid } = readSettings(givenByHost);
  const controlPlanes = new Set(task.inventory.hostsOf("control_plane"));
  const workers = new Set(task.inventory.hostsOf("workers"));
  const names = [...new Set([...controlPlanes, ...givenByHost.keys()])];

  const { states, failures } = await inspectHosts(names, task);
  const hostvars = task.variables.get("hostvars");
  const hosts = names.map((name) => ({
    name,
    controlPlane: controlPlanes.has(name),
    worker: workers.has(name),
    targeted: givenByHost.has(name),
    connectedAs: parseAddress(toText(valueAt(hostvars, name, "ansible_host") ?? name)) ?? name,
    settings: nodes.get(name),
    state: states.get(name),
  }));
  const { running, problems: unanswered } = await findRunning(hosts, task);
  const local = settings && (await readLocal(settings, toText(task.variables.get("inventory_dir") ?? ".")));

  // A dead control plane outside the limit does not keep a worker from joining through another.
  const isTolerated = (name: string) => running !== undefined && !givenByHost.has(name);
  const failed = (tolerated: boolean) =>
    names.filter((name) => isTolerated(name) === tolerated).flatMap((name) => failures.get(name) ?? []);
  return {
    ...local,
    hosts,
    settings,
    running,
    problems: [...invalid, ...failed(false), ...unanswered, ...(local?.problems ?? [])],
    warnings: failed(true),
  };
}
