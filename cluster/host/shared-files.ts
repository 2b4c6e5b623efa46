// The files that must be the same on every control plane, and without which etcd's data is of no use.
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { isList, type ValueMap } from "../../engine/values.ts";
import { textAt, valueAt } from "../config/overrides.ts";
import { PKI } from "./paths.ts";

export interface SharedFile {
  readonly path: string;
  readonly base64: string;
}

const AUTHORITIES = ["ca", "front-proxy-ca", "etcd/ca"].flatMap((name) => [`${name}.crt`, `${name}.key`]);
const SHARED_PKI = [...AUTHORITIES, "sa.pub", "sa.key"].map((name) => `${PKI}/${name}`);

/** The shared PKI, and the files that the components' flags name, such as the keys for encryption at rest. */
export function sharedPaths(configuration: ValueMap): string[] {
  const named = ["apiServer", "controllerManager", "scheduler"].flatMap((component) => {
    const listed = (key: string) => [valueAt(configuration, component, key)].filter(isList).flat();
    return listed("extraArgs").flatMap((flag) => {
      const path = textAt(flag, "value") ?? "";
      if (!/(config|file)$/.test(textAt(flag, "name") ?? "") || !path.startsWith("/")) return [];
      // A flag names the path inside the container.
      for (const volume of listed("extraVolumes")) {
        const inside = textAt(volume, "mountPath")?.replace(/\/$/, "");
        const outside = textAt(volume, "hostPath")?.replace(/\/$/, "");
        if (inside && `${path}/`.startsWith(`${inside}/`)) return `${outside}${path.slice(inside.length)}`;
      }
      return path.startsWith(`${PKI}/`) ? path : [];
    });
  });
  return [...new Set([...SHARED_PKI, ...named])];
}

/** Those of `paths` that the host has. */
export async function readSharedFiles(host: Host, paths: readonly string[]): Promise<SharedFile[]> {
  const script = sh`for path in ${paths}; do [ ! -f "$path" ] || base64 -w 0 <"$path" || exit; echo; done`;
  const lines = (await runOrFail(host, "read the cluster's keys", script)).toString().split("\n");
  return paths.flatMap((path, index) => (lines[index] ? { path, base64: lines[index] } : []));
}
