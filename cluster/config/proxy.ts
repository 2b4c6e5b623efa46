// The HTTP proxy through which a host pulls images and installs packages.
import type { ValueMap } from "../../engine/values.ts";
import type { InterfaceAddress } from "../host/state.ts";
import type { HostFile } from "../plan.ts";
import type { ClusterSettings, NodeSettings } from "../settings.ts";
import { hostOf } from "./kubeadm.ts";
import { textAt } from "./overrides.ts";
import { encodeLogin } from "./passwords.ts";

export type Environment = Readonly<Record<string, string>>;

const PROXY = /^(https?):\/\/(?:([^:]*)(?::(.*))?@)?([\w.-]+(?::[1-9]\d{0,4})?)\/?$/;
const EXCEPTION = /^[\w.*:/[\]-]+$/;
const ENVIRONMENT_FILE = "/etc/containerd/proxy.env";

export function* proxyFaults(settings: NodeSettings): Generator<string> {
  for (const name of ["http_proxy", "https_proxy"] as const) {
    const url = settings[name];
    if (url && !PROXY.test(url)) yield `${name} must be http(s)://[USER:PASSWORD@]HOST[:PORT]`;
  }
  for (const entry of settings.no_proxy) {
    if (entry && !EXCEPTION.test(entry))
      yield `no_proxy has '${entry}', which is not one name, address or range`;
  }
}

function normalized(url: string): string {
  const [, scheme, user, password = "", host] = PROXY.exec(url) ?? [];
  return `${scheme}://${user === undefined ? "" : `${encodeLogin(user)}:${encodeLogin(password)}@`}${host}`;
}

/** It names no other node, so that adding one changes nothing here. `cluster` is the ClusterConfiguration. */
export function proxyEnvironment(
  { settings: node, own }: { readonly settings: NodeSettings; readonly own: InterfaceAddress },
  settings: ClusterSettings,
  cluster: ValueMap,
): Environment {
  const { http_proxy, https_proxy = http_proxy, no_proxy } = node;
  if (!http_proxy && !https_proxy) return {};
  const itself = ["localhost", "127.0.0.1", "::1", node.node_name, own.address];
  const ranges = [own.network, settings.pod_subnet, settings.service_subnet];
  const api = [settings.control_plane_vip, hostOf(textAt(cluster, "controlPlaneEndpoint") ?? "")];
  const services = [".svc", `.${textAt(cluster, "networking", "dnsDomain") ?? "cluster.local"}`];
  // apt and curl take a leading dot for any subdomain, but not a star.
  const asked = no_proxy.map((entry) => entry.replace(/^\*\./, "."));
  const direct = [...itself, ...ranges, ...api, ...services, ...asked];
  return {
    ...(http_proxy && { http_proxy: normalized(http_proxy) }),
    ...(https_proxy && { https_proxy: normalized(https_proxy) }),
    no_proxy: [...new Set(direct.filter(Boolean))].join(","),
  };
}

/** Any user can read a unit's `Environment=` with `systemctl show`, but not its EnvironmentFile. */
export function proxyFiles(environment: Environment): Omit<HostFile, "service">[] {
  // Go reads upper case first, so this also overrides what the host gives all its services.
  const lines = Object.entries(environment).map(([name, value]) => `${name.toUpperCase()}="${value}"\n`);
  if (lines.length === 0) return [];
  return [
    { path: ENVIRONMENT_FILE, content: lines.join(""), secret: true },
    {
      path: "/etc/systemd/system/containerd.service.d/keelson-proxy.conf",
      content: `[Service]\nEnvironmentFile=${ENVIRONMENT_FILE}\n`,
    },
  ];
}
