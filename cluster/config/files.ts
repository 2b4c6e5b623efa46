import { createHash } from "node:crypto";
import type { InterfaceAddress } from "../host/state.ts";
import type { HostFile } from "../plan.ts";
import type { ClusterSettings, NodeSettings } from "../settings.ts";
import { containerdFiles, type Containerd } from "./containerd.ts";
import { kubeletFiles } from "./kubelet.ts";
import { vipFiles } from "./vip.ts";

export interface Configured {
  readonly settings: NodeSettings;
  readonly controlPlane: boolean;
  readonly own: InterfaceAddress;
}

/** Absent where containerd is not ours to configure. */
export type Runtime = Containerd | undefined;

/** Every configuration file that Keelson owns on a host. */
export const ownedFilesOf = (host: Configured, cluster: ClusterSettings, runtime: Runtime): HostFile[] => [
  ...(runtime ? containerdFiles(runtime, host.settings) : []),
  ...kubeletFiles(host.settings),
  ...(host.controlPlane ? vipFiles(cluster, host.own) : []),
];

export const checksumOf = ({ content }: HostFile): string =>
  createHash("sha256").update(content).digest("hex");

/** The paths that would be written or removed, given the checksums of those that Keelson owns now. */
export const changedPaths = (
  wanted: readonly HostFile[],
  owned: Readonly<Record<string, string>>,
): string[] => [
  ...wanted.filter((file) => owned[file.path] !== checksumOf(file)).map(({ path }) => path),
  ...Object.keys(owned).filter((path) => !wanted.some((file) => file.path === path)),
];
