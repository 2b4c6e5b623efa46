// What is wrong with settings that fit their schema.
import { isIPv4 } from "node:net";
import { isMap } from "../../engine/values.ts";
import { isRange, networkOf, overlap, prefixLength } from "../addresses.ts";
import { parseTaint, taintId } from "../api/nodes.ts";
import { isMirrorUrl } from "../artifacts/upstream.ts";
import { valueAt } from "../config/overrides.ts";
import { proxyFaults } from "../config/proxy.ts";
import { registryFaults } from "../config/registries.ts";
import type { ClusterSettings, NodeSettings } from "../settings.ts";

const DNS_NAME = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const LABEL_WORD = /^(?=.{1,63}$)[a-z0-9]([\w.-]*[a-z0-9])?$/i;

/** Fields that preflight must know, and so have a setting of their own. */
const OWN_SETTING = {
  kubernetesVersion: "kube_version",
  clusterName: "cluster_name",
  controlPlaneEndpoint: "control_plane_endpoint",
  "networking.podSubnet": "pod_subnet",
  "networking.serviceSubnet": "service_subnet",
};

function isLabel(key: string, value = ""): boolean {
  const [, prefix, name = ""] = /^(?:([^/]*)\/)?([^/]*)$/.exec(key) ?? [];
  return (
    (prefix === undefined || DNS_NAME.test(prefix)) &&
    LABEL_WORD.test(name) &&
    (!value || LABEL_WORD.test(value))
  );
}

function isEndpoint(text: string): boolean {
  const [, host = "", port = "6443"] = /^([^:]*)(?::([1-9]\d*))?$/.exec(text) ?? [];
  return DNS_NAME.test(host) && Number(port) < 65536;
}

function* rangeFaults(name: string, range: string): Generator<string> {
  if (!isRange(range)) yield `${name} must be one IPv4 range, such as 10.244.0.0/16, not '${range}'`;
  else if (networkOf(range) !== range)
    yield `${name} ${range} does not start its range, as ${networkOf(range)} does`;
}

export function* clusterFaults(settings: ClusterSettings): Generator<string> {
  const { kube_version, pod_subnet, service_subnet, control_plane_endpoint, download_mirror } = settings;
  if (kube_version !== undefined && !/^\d+\.\d+\.(0|[1-9]\d*)$/.test(kube_version)) {
    yield `kube_version must name a patch release, such as "1.36.4", not '${kube_version}'`;
  }
  yield* rangeFaults("pod_subnet", pod_subnet);
  yield* rangeFaults("service_subnet", service_subnet);
  if (isRange(pod_subnet) && isRange(service_subnet) && overlap(pod_subnet, service_subnet)) {
    yield `pod_subnet ${pod_subnet} overlaps service_subnet ${service_subnet}`;
  }
  if (isRange(service_subnet) && prefixLength(service_subnet) > 28) {
    yield `service_subnet ${service_subnet} is too small: DNS takes its tenth address`;
  }
  if (settings.pod_network_manifests.length > 0 && settings.pod_network !== "manifests") {
    yield `pod_network_manifests needs pod_network: manifests, not ${settings.pod_network}`;
  }
  if (!DNS_NAME.test(settings.cluster_name)) {
    yield `cluster_name may hold only lower-case letters, digits, '-' and '.', up to 253 of them, unlike '${settings.cluster_name}'`;
  }
  if (settings.cluster_ca_hash === undefined) {
    if (settings.cluster_is_ending) yield "cluster_is_ending needs cluster_ca_hash, to say which cluster";
  } else if (!/^sha256:[0-9a-f]{64}$/.test(settings.cluster_ca_hash)) {
    yield `cluster_ca_hash must be sha256: and 64 lower-case hexadecimal digits, not '${settings.cluster_ca_hash}'`;
  }
  if (control_plane_endpoint !== undefined && !isEndpoint(control_plane_endpoint)) {
    yield `control_plane_endpoint must be HOST or HOST:PORT, in lower case, not '${control_plane_endpoint}'`;
  }
  if (settings.control_plane_vip && !isIPv4(settings.control_plane_vip)) {
    yield `control_plane_vip must be an IPv4 address, not '${settings.control_plane_vip}'`;
  }
  if (download_mirror !== undefined && !isMirrorUrl(download_mirror)) {
    yield "download_mirror must be an http or https URL, without credentials or a query";
  }
  for (const [field, setting] of Object.entries(OWN_SETTING)) {
    if (valueAt(settings.kubeadm_cluster_config, ...field.split(".")) !== undefined) {
      yield `kubeadm_cluster_config may not set ${field}: use ${setting}`;
    }
  }
  if (
    settings.control_plane_vip &&
    /:(?!6443$)/.test(control_plane_endpoint ?? "") &&
    control_plane_endpoint?.startsWith(`${settings.control_plane_vip}:`)
  ) {
    yield "control_plane_endpoint cannot be another port of the virtual IP: the API listens there on 6443";
  }
  for (const component of ["apiServer", "controllerManager", "scheduler", "etcd.local"]) {
    if (isMap(valueAt(settings.kubeadm_cluster_config, ...component.split("."), "extraArgs"))) {
      yield `kubeadm_cluster_config's ${component}.extraArgs must be a list, such as [{name: v, value: "2"}]`;
    }
  }
  for (const field of ["certificatesDir", "etcd.external"]) {
    if (valueAt(settings.kubeadm_cluster_config, ...field.split(".")) !== undefined) {
      yield `kubeadm_cluster_config may not set ${field}: Keelson relies on kubeadm's default`;
    }
  }
}

function* taintFaults(name: string, texts: readonly string[]): Generator<string> {
  const ids = new Set<string>();
  for (const text of texts) {
    const taint = parseTaint(text);
    if (!taint || !isLabel(taint.key, taint.value)) {
      yield `${name} has '${text}', which is not KEY[=VALUE]:NoSchedule, PreferNoSchedule or NoExecute`;
    } else if (ids.has(taintId(taint))) yield `${name} has ${taintId(taint)} twice`;
    else ids.add(taintId(taint));
  }
}

export function* nodeFaults(name: string, settings: NodeSettings): Generator<string> {
  const { node_address, node_subnet, node_labels, node_taints, kubelet_extra_args } = settings;
  if (!DNS_NAME.test(name) || name.length > 63) {
    yield `'${name}' cannot name a Node: set node_name to at most 63 lower-case letters, digits, '-' and '.'`;
  }
  if (node_address !== undefined && !isIPv4(node_address)) {
    yield `node_address must be an IPv4 address, not '${node_address}'`;
  }
  if (node_subnet !== undefined && !isRange(node_subnet)) yield* rangeFaults("node_subnet", node_subnet);
  for (const [key, value] of Object.entries(node_labels)) {
    if (!isLabel(key, value)) yield `node_labels has '${key}: ${value}', which is not a valid label`;
  }
  yield* registryFaults(settings.registries);
  yield* proxyFaults(settings);
  yield* taintFaults("node_taints", node_taints);
  yield* taintFaults("node_initial_taints", settings.node_initial_taints);
  for (const [flag, value] of Object.entries(kubelet_extra_args)) {
    // The flags go into one variable, which systemd splits at spaces.
    if (!/^[a-z][a-z0-9-]*$/.test(flag) || /[\s"'\\]/.test(value)) {
      yield `kubelet_extra_args has '${flag}': a name takes no leading dashes, and a value no spaces or quotes`;
    }
    if (flag === "node-ip" || flag === "hostname-override") {
      yield `kubelet_extra_args may not set ${flag}: use node_address and node_name`;
    }
  }
}
