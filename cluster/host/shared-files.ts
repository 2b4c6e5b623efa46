// The files that must be the same on every control plane, and without which etcd's data is of no use.
import { parse } from "yaml";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { KUBERNETES, PATCHES, PKI, SHARED_FILES, STATE } from "./paths.ts";
import { KUBERNETES_PODS, manifestOf } from "./static-pods.ts";

export interface SharedFile {
  readonly path: string;
  readonly base64: string;
}

const AUTHORITIES = ["ca", "front-proxy-ca", "etcd/ca"].flatMap((name) => [`${name}.crt`, `${name}.key`]);
const SHARED_PKI = [...AUTHORITIES, "sa.pub", "sa.key"].map((name) => `${PKI}/${name}`);

/** What kubeadm issues for each host. */
const OWN = new RegExp(
  `^${KUBERNETES}/((controller-manager|scheduler)\\.conf|pki/(apiserver|front-proxy-client)[^/]*)$`,
);

interface StaticPod {
  readonly spec: {
    readonly containers: readonly {
      readonly command?: readonly string[];
      readonly args?: readonly string[];
      readonly volumeMounts?: readonly { readonly name: string; readonly mountPath: string }[];
    }[];
    readonly volumes?: readonly { readonly name: string; readonly hostPath?: { readonly path: string } }[];
  };
}

const bare = (path: string) => path.replace(/\/$/, "");

/** The host's paths of the files that a static pod's flags name, such as the keys for encryption at rest. */
export function filesNamedBy(manifest: string): string[] {
  const { containers, volumes = [] } = (parse(manifest) as StaticPod).spec;
  return containers.flatMap(({ command = [], args = [], volumeMounts = [] }) => {
    const flags = [...command, ...args].join("\n").matchAll(/^--[\w-]*(?:config|file)[=\n](\/.*)$/gm);
    const innermostFirst = volumeMounts.toSorted((a, b) => b.mountPath.length - a.mountPath.length);
    return [...flags].flatMap(([, inside = ""]) => {
      const mount = innermostFirst.find(({ mountPath }) => `${inside}/`.startsWith(`${bare(mountPath)}/`));
      const outside = volumes.find(({ name }) => name === mount?.name)?.hostPath?.path;
      const path = mount && outside && `${bare(outside)}${inside.slice(bare(mount.mountPath).length)}`;
      return path && !OWN.test(path) ? path : [];
    });
  });
}

/** Those of `paths` that the host has. */
async function readFiles(host: Host, paths: readonly string[]): Promise<SharedFile[]> {
  const script = sh`for path in ${paths}; do [ ! -f "$path" ] || base64 -w 0 <"$path" || exit; echo; done`;
  const lines = (await runOrFail(host, "read the cluster's keys", script)).toString().split("\n");
  return paths.flatMap((path, index) => (lines[index] ? { path, base64: lines[index] } : []));
}

/** Goes by what the control plane really runs with, which its stored configuration may not tell. */
export async function sharedPathsOn(host: Host): Promise<string[]> {
  const manifests = await readFiles(host, KUBERNETES_PODS.map(manifestOf));
  const named = manifests.flatMap(({ base64 }) => filesNamedBy(Buffer.from(base64, "base64").toString()));
  const { stdout } = await host.run(sh`find ${PATCHES} -type f ! -name 'kubeletconfiguration*'`);
  return [...new Set([...SHARED_PKI, ...named, ...stdout.toString().split("\n").filter(Boolean)])];
}

export const readSharedFiles = async (host: Host): Promise<SharedFile[]> =>
  readFiles(host, await sharedPathsOn(host));

/**
 * Defines `share SOURCE PATH`. A stale key must not win, so a file that differs is set aside. A patch may be the
 * host's own, and stays. What Keelson brings is listed, for a reset to take away again.
 */
export const SHARE = sh`
  share() {
    if [ -e "$2" ]; then
      case $2 in ${PATCHES}/*) return ;; esac
      [ "$(sha256sum <"$1")" != "$(sha256sum <"$2")" ] || return 0
      mv "$2" "$2.before-$(date -u +%Y%m%dT%H%M%SZ)"
    fi
    mkdir -p ${STATE}
    printf '%s\\n' "$2" >>${SHARED_FILES}
    install -D -m 600 "$1" "$2"
  }`;
