// How a member's files differ from what the cluster's configuration and the inventory make of them.
import { parse } from "yaml";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { isList, isMap, toText, type ValueMap } from "../../engine/values.ts";
import type { Configurations } from "../api/cluster.ts";
import { nodePatch } from "../api/nodes.ts";
import type { Applied } from "../api/record.ts";
import { releaseFor } from "../artifacts/supply.ts";
import { namesLacking } from "../certificates.ts";
import { configurationChanges, differingFields, fieldsOf, threeWay } from "../config/desired.ts";
import { changedPaths, ownedFilesOf } from "../config/files.ts";
import { hostOf, imagesOf, initDocuments, serialize } from "../config/kubeadm.ts";
import { KUBELET_PATCH } from "../config/kubelet.ts";
import { override, textAt, valueAt } from "../config/overrides.ts";
import { proxyEnvironment } from "../config/proxy.ts";
import type { Rendered } from "../host/render.ts";
import { appliedOf, wantedEndpoint } from "../rules/running.ts";
import { plainVersion } from "../rules/skew.ts";
import type { ClusterSettings } from "../settings.ts";
import type { Member } from "./members.ts";
import type { Probe } from "./probe.ts";
import { metadataOf } from "./software.ts";
import type { Running, Survey } from "./survey.ts";

export interface Desired {
  readonly settings: ClusterSettings;
  /** Where the settings' relative paths start. */
  readonly folder: string;
  readonly configurations: Configurations;
  readonly endpoint: string;
  readonly applied: Applied;
  /** The fields that change in each of kubeadm's ConfigMaps. */
  readonly changes: Readonly<Record<keyof Configurations, readonly string[]>>;
}

const FORMER_CONFIGURATIONS = 5;

const textsAt = (root: ValueMap, ...path: string[]) =>
  [valueAt(root, ...path)].filter(isList).flat().map(toText);

/** The running cluster with the inventory's settings applied to it. */
export function desiredOf(running: Running, settings: ClusterSettings, folder: string): Desired {
  const endpoint = wantedEndpoint(settings, running);
  const former = new Set([...(running.applied?.former_endpoints ?? []), running.endpoint]);
  former.delete(endpoint);
  const applied = appliedOf(settings, [...former]);
  const now = running.configurations;
  const last = {
    cluster: running.applied?.kubeadm_cluster_config ?? {},
    kubelet: running.applied?.kubelet_config ?? {},
    kubeProxy: running.applied?.kube_proxy_config ?? {},
  };
  let cluster = threeWay(now.cluster, last.cluster, applied.kubeadm_cluster_config);
  if (endpoint !== running.endpoint || settings.control_plane_endpoint) {
    cluster = override(cluster, { controlPlaneEndpoint: endpoint });
  }
  // Nodes and kubeconfigs that still use a former endpoint have to go on trusting it.
  const names = new Set([...textsAt(cluster, "apiServer", "certSANs"), ...[...former].map(hostOf)]);
  if (former.size > 0) cluster = override(cluster, { apiServer: { certSANs: [...names] } });
  const configurations = {
    cluster,
    kubelet: threeWay(now.kubelet, last.kubelet, applied.kubelet_config),
    kubeProxy: now.kubeProxy && threeWay(now.kubeProxy, last.kubeProxy, applied.kube_proxy_config),
  };
  const changesOf = (which: keyof Configurations) =>
    configurationChanges(now[which] ?? {}, configurations[which] ?? {}, last[which]);
  const changes = {
    cluster: changesOf("cluster"),
    kubelet: changesOf("kubelet"),
    kubeProxy: changesOf("kubeProxy"),
  };
  const kept = running.applied?.former_configurations;
  const former_configurations =
    changes.cluster.length + changes.kubelet.length > 0
      ? [{ cluster: now.cluster, kubelet: now.kubelet }, ...(kept ?? [])].slice(0, FORMER_CONFIGURATIONS)
      : kept;
  return {
    settings,
    folder,
    configurations,
    endpoint,
    applied: { ...applied, former_configurations },
    changes,
  };
}

export const kubeletVersionOf = ({ node }: Member): string =>
  plainVersion(node.status?.nodeInfo?.kubeletVersion) ?? "";

export function documentsOf(
  member: Member,
  { cluster, kubelet }: Configurations,
  patches?: string,
): ValueMap[] {
  const { settings, own, state, controlPlane } = member;
  const { address = own.address, port } = state.localApi ?? {};
  // A worker's kubeadm may lag, and would take a CA without its key for an external one.
  const asWorker = { kubernetesVersion: `v${kubeletVersionOf(member)}`, certificatesDir: "/nonexistent" };
  const stored = controlPlane ? cluster : override(cluster, asWorker);
  const node = { name: settings.node_name, address, apiPort: port };
  return initDocuments({ cluster: stored, kubelet }, node, patches);
}

function documentIn({ path }: Rendered, text: string): ValueMap {
  try {
    const document: unknown = parse(text);
    return isMap(document) ? document : {};
  } catch (cause) {
    throw new KeelsonError(`${path} is not YAML: ${messageOf(cause).split("\n")[0]}`, { cause });
  }
}

/** etcd reads the first two only when it first starts, and kubeadm moved the last between versions. */
const IMMATERIAL = /^(--initial-cluster(-state)?|containerRuntimeEndpoint)$/;

export const changedFields = (file: Rendered): string[] =>
  differingFields(documentIn(file, file.actual), documentIn(file, file.wanted)).filter(
    (path) => !IMMATERIAL.test(path),
  );

/** The fields that a file has, and that kubeadm would not write as they are. */
function editsIn(file: Rendered): string[] {
  const present = fieldsOf(documentIn(file, file.actual));
  return changedFields(file).filter((path) => present.has(path));
}

/** What the member's files hold that no stored configuration explains, present or former, as FIELDS in PATH. */
export async function handEdits(member: Member, running: Running, probe: Probe, among?: readonly Rendered[]) {
  async function editsAgainst(configurations: Configurations) {
    const config = serialize(documentsOf(member, configurations, "patches"));
    const { rendered } = await probe.render(member.name, { config, controlPlane: member.controlPlane });
    return rendered.map((file) => ({ path: file.path, fields: editsIn(file) }));
  }
  let edits = await editsAgainst(running.configurations);
  function keepOnly(others: typeof edits) {
    edits = edits.map(({ path, fields }) => ({
      path,
      fields: fields.filter((field) =>
        others.some((other) => other.path === path && other.fields.includes(field)),
      ),
    }));
  }
  if (among) keepOnly(among.map((file) => ({ path: file.path, fields: changedFields(file) })));
  // The host's kubeadm may no longer know a former version.
  const kubernetesVersion = textAt(running.configurations.cluster, "kubernetesVersion");
  for (const { cluster, kubelet } of running.applied?.former_configurations ?? []) {
    if (edits.every(({ fields }) => fields.length === 0)) break;
    keepOnly(await editsAgainst({ cluster: override(cluster, { kubernetesVersion }), kubelet }));
  }
  return edits.flatMap(({ path, fields }) => (fields.length > 0 ? `${fields.join(", ")} in ${path}` : []));
}

/** The same for the API server that answered. One that kubeadm makes anew would behave differently. */
export async function apiServerEdits({ running, hosts }: Survey, probe: Probe): Promise<string | undefined> {
  const host = hosts.find(({ name }) => name === running?.via[0]);
  const { address, port } = host?.state?.localApi ?? {};
  if (!running || !host || !address) return undefined;
  const { cluster, kubelet } = running.configurations;
  const documents = initDocuments({ cluster, kubelet }, { name: "any", address, apiPort: port }, "patches");
  const { rendered } = await probe.render(host.name, { config: serialize(documents), controlPlane: true });
  const flags = rendered
    .filter(({ service }) => service === "kube-apiserver")
    .flatMap(editsIn)
    .filter((path) => path.startsWith("--"));
  return flags.length > 0 ? `${flags.join(", ")}, which only ${host.name}'s manifest has` : undefined;
}

async function runtimeOf(member: Member, { settings, folder, configurations }: Desired) {
  const { isOurs, version } = member.state.containerd ?? {};
  if (!isOurs || !version) return undefined;
  const release = await releaseFor(settings, kubeletVersionOf(member), folder);
  const proxy = proxyEnvironment(member, settings, configurations.cluster);
  return { version, pauseImage: imagesOf(configurations.cluster, release).pause, proxy };
}

export async function driftOf(member: Member, desired: Desired, probe: Probe) {
  const { controlPlane, state } = member;
  const owned = ownedFilesOf(member, desired.settings, await runtimeOf(member, desired));
  const { rendered, apiCertificate, unknownFields } = await probe.render(member.name, {
    config: serialize(documentsOf(member, desired.configurations, "patches")),
    controlPlane,
    kubeletPatch: owned.find(({ path }) => path === KUBELET_PATCH)?.content ?? "",
  });
  const { cluster } = desired.configurations;
  const endpoint = textAt(cluster, "controlPlaneEndpoint");
  const names = [...textsAt(cluster, "apiServer", "certSANs"), ...(endpoint ? [hostOf(endpoint)] : [])];
  const files = rendered.filter((file) => changedFields(file).length > 0);
  const lackingNames = controlPlane ? namesLacking(apiCertificate, names) : [];
  const former = desired.applied.former_endpoints;
  const usesFormerEndpoint =
    former.includes(state.kubeletServer ?? "") && state.kubeletServer !== state.localApi?.endpoint;
  const changes = [
    ...changedPaths(owned, state.ownedFiles),
    ...files.map((file) => `${file.path} (${changedFields(file).join(", ")})`),
    ...(lackingNames.length > 0 ? [`the API's certificate (${lackingNames.join(", ")})`] : []),
    ...(usesFormerEndpoint ? ["kubelet's endpoint"] : []),
  ];
  return { owned, files, lackingNames, changes, unknownFields };
}

export const labelDriftOf = (member: Member): string[] =>
  nodePatch(member.node, metadataOf(member)) ? ["its Node's labels and taints"] : [];

const ETCD_IDENTITY = /^(--data-dir|--name|spec\.volumes\.etcd-data\.hostPath\.path)$/;

/** Why etcd could not run from this manifest on the data that it has. */
export function etcdChangeRefusal(file: Rendered): string | undefined {
  if (file.service !== "etcd") return undefined;
  const fixed = changedFields(file).find((path) => ETCD_IDENTITY.test(path));
  if (fixed) return `etcd's ${fixed} cannot change on a running cluster`;
  const [from = 0, to = 0] = [file.actual, file.wanted].map((text) =>
    Number(/image: .*:v?3\.(\d+)/.exec(text)?.[1]),
  );
  return to < from || to > from + 1 ? `etcd cannot move from 3.${from} to 3.${to}` : undefined;
}
