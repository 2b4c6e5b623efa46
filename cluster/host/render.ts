import { scriptFailure } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { KUBELET_PATCH } from "../config/kubelet.ts";
import { write } from "./job.ts";
import { ENVIRONMENT, KUBELET_CONFIG, PATCHES, PKI } from "./paths.ts";
import { manifestOf, STATIC_PODS } from "./static-pods.ts";

/** A file of kubeadm's: as it is, and as kubeadm would write it now. */
export interface Rendered {
  readonly path: string;
  readonly service: string;
  readonly actual: string;
  readonly wanted: string;
}

export interface Rendering {
  /** kubeadm's configuration, which looks for patches in the folder `patches`. */
  readonly config: string;
  readonly controlPlane: boolean;
  /** Replaces the host's patch for kubelet, if given. Empty for none. */
  readonly kubeletPatch?: string;
}

/** Has the host's own kubeadm write its files into a temporary folder. It changes nothing and needs no API. */
export async function render(host: Host, { config, controlPlane, kubeletPatch }: Rendering) {
  const files = [
    { path: KUBELET_CONFIG, service: "kubelet" },
    ...(controlPlane ? STATIC_PODS : []).map((pod) => ({ path: manifestOf(pod), service: pod })),
  ];
  const phases = ["kubelet-start", ...(controlPlane ? ["control-plane all", "etcd local"] : [])];
  const patch = `patches${KUBELET_PATCH.slice(PATCHES.length)}`;
  const script = sh`${ENVIRONMENT}
    set -e
    unset http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY
    work=$(mktemp -d /run/keelson-render.XXXXXX)
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    mkdir out patches
    [ ! -d ${PATCHES} ] || cp -R ${PATCHES}/. patches
    ${kubeletPatch === undefined ? [] : kubeletPatch ? write(patch, kubeletPatch) : sh`rm -f ${patch}`}
    ${write("config.yaml", config)}
    for phase in ${phases}; do
      KUBEADM_INIT_DRYRUN_DIR=$work/out kubeadm init phase $phase --config config.yaml --dry-run >/dev/null
    done
    show() { [ ! -e "$1" ] || base64 -w 0 <"$1"; echo; }
    show ${PKI}/apiserver.crt
    for path in ${files.map(({ path }) => path)}; do show "$path"; show "out/\${path##*/}"; done`;
  const { stdout: output, ...outcome } = await host.run(script);
  if (outcome.status !== 0) throw scriptFailure("have kubeadm render its files", outcome);
  const unknownFields = [...outcome.stderr.toString().matchAll(/unknown field \\?"([^"\\]+)/g)].map(
    ([, field = ""]) => field,
  );
  const [apiCertificate = "", ...texts] = output
    .toString()
    .split("\n")
    .map((line) => Buffer.from(line, "base64").toString());
  const rendered = files.map((file, index): Rendered => ({
    ...file,
    actual: texts[2 * index] ?? "",
    wanted: texts[2 * index + 1] ?? "",
  }));
  return { rendered, apiCertificate, unknownFields: [...new Set(unknownFields)] };
}
