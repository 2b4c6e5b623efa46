// A restore in four steps. Every control plane takes each before any takes the next.
import type { Host } from "../../engine/transport/host.ts";
import { Script, sh } from "../../engine/transport/script.ts";
import type { ValueMap } from "../../engine/values.ts";
import { CONTROL_PLANE_ROLE } from "../api/nodes.ts";
import { FILES, SNAPSHOT } from "../backup/format.ts";
import { serialize } from "../config/kubeadm.ts";
import { textAt } from "../config/overrides.ts";
import type { LocalFile } from "../plan.ts";
import { stagedPath } from "./install.ts";
import { runJob, WITHIN, write } from "./job.ts";
import {
  KUBELET_CERTIFICATE,
  KUBELET_CONF,
  KUBELET_CONFIG,
  MANIFESTS,
  PATCHES,
  STATE,
  UNFINISHED,
} from "./paths.ts";
import { SHARE } from "./shared-files.ts";
import { LOCAL_KUBECTL, manifestOf, POD_FUNCTIONS, STATIC_PODS } from "./static-pods.ts";

export type Restoration = {
  readonly archive: LocalFile;
  /** etcd's release, for etcdutl. */
  readonly etcd: LocalFile;
  readonly name: string;
  /** The peer URL of every member, by name. */
  readonly peers: Readonly<Record<string, string>>;
  /** Keeps members of the old cluster and of the new apart. */
  readonly token: string;
  readonly documents: readonly ValueMap[];
};

/** Far more than any cluster's revision grows between a backup and its use, so that no client's cache survives. */
const REVISION_BUMP = 1_000_000_000;

const dataFolder = ({ documents }: Restoration) =>
  documents.flatMap((document) => textAt(document, "etcd", "local", "dataDir") ?? [])[0] ?? "/var/lib/etcd";

const phase = (...words: string[]) => sh`kubeadm init phase ${words} --config config.yaml`;

const job = (host: Host, purpose: string, script: Script) =>
  runJob(host, { name: "restore", purpose, script });

/** Builds the new data beside the old, while the old cluster may still be serving. */
export function prepareRestore(host: Host, restoration: Restoration): Promise<void> {
  const { archive, etcd, name, peers, token } = restoration;
  const work = `${dataFolder(restoration)}/keelson-restore`;
  const members = Object.entries(peers).map((pair) => pair.join("="));
  return job(
    host,
    "unpack the snapshot",
    sh`rm -rf ${work}
      install -d -m 700 ${dataFolder(restoration)} ${work}
      cd ${work}
      tar -xzf ${stagedPath(archive)} --no-same-owner ${SNAPSHOT} ${FILES}
      mkdir -p ${STATE}/staged/etcd
      tar -xzf ${stagedPath(etcd)} -C ${STATE}/staged/etcd --no-same-owner --strip-components 1
      ${STATE}/staged/etcd/etcdutl snapshot restore ${SNAPSHOT} --data-dir data --name ${name} \\
        --initial-cluster ${members.join()} --initial-advertise-peer-urls ${peers[name] ?? ""} \\
        --initial-cluster-token ${token} --bump-revision ${REVISION_BUMP} --mark-compacted
      rm ${SNAPSHOT}`,
  );
}

export const stopControlPlane = (host: Host): Promise<void> =>
  job(
    host,
    "stop the control plane",
    sh`${POD_FUNCTIONS}
      systemctl stop kubelet
      [ -e ${manifestOf("etcd")} ] || exit 0
      ${Script.join(STATIC_PODS.toReversed().map((pod) => sh`stop ${pod}`))}`,
  );

/** Swaps the data in, has kubeadm write whatever the host lacks, and starts kubelet. */
export function startRestored(host: Host, restoration: Restoration): Promise<void> {
  const data = dataFolder(restoration);
  return job(
    host,
    "start the restored control plane",
    sh`${write("config.yaml", serialize(restoration.documents))}
      mkdir -p ${PATCHES} ${MANIFESTS}
      ${SHARE}
      find ${data}/keelson-restore/${FILES} -type f -printf '%P\\n' | while read -r path; do
        share ${data}/keelson-restore/${FILES}/"$path" "/$path"
      done
      [ ! -e ${data}/member ] || mv ${data}/member ${data}/member.before-"$(date -u +%Y%m%dT%H%M%SZ)"
      mv ${data}/keelson-restore/data/member ${data}/member
      rm -r ${data}/keelson-restore
      if [ ! -e ${KUBELET_CONFIG} ] || [ ! -e ${manifestOf("kube-apiserver")} ] || [ -e ${UNFINISHED} ]; then
        rm -f ${KUBELET_CONF}
        ${phase("certs", "all")}
        ${phase("kubeconfig", "all")}
        ${phase("etcd", "local")}
        ${phase("control-plane", "all")}
        ${phase("kubelet-start")}
        rm -f ${UNFINISHED}
      fi
      sync -f ${data}
      systemctl restart kubelet`,
  );
}

/** Waits for the API, and lets a new kubelet rotate its certificate. */
export const finishRestore = (host: Host, restoration: Restoration, timeout: number): Promise<void> =>
  job(
    host,
    "bring the restored control plane up",
    sh`${WITHIN}
      ${write("config.yaml", serialize(restoration.documents))}
      has_node() { ${LOCAL_KUBECTL} --request-timeout 5s get node ${restoration.name} >/dev/null 2>&1; }
      within ${timeout} has_node || { echo "The API server or the Node did not come up."; exit 1; }
      ${LOCAL_KUBECTL} label node ${restoration.name} ${CONTROL_PLANE_ROLE}= --overwrite
      if grep -q client-key-data ${KUBELET_CONF} && within 30 test -e ${KUBELET_CERTIFICATE}; then
        ${phase("kubelet-finalize", "all")}
      fi`,
  );
