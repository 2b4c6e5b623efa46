import type { Host } from "../../engine/transport/host.ts";
import { Script, sh } from "../../engine/transport/script.ts";
import { runJob, write } from "./job.ts";
import {
  BEGUN,
  CA_CERTIFICATE,
  KUBELET_CONF,
  KUBELET_FOLDER,
  KUBERNETES,
  MANIFESTS,
  PATCHES,
  PKI,
  UNFINISHED,
} from "./paths.ts";
import { SHARE, type SharedFile } from "./shared-files.ts";
import { ETCD_DATA, LOCAL_KUBECTL } from "./static-pods.ts";

export interface KubeadmRun {
  readonly operation: "init" | "join";
  readonly config: string;
  readonly identity: string;
  /** For a control plane that joins. */
  readonly sharedFiles?: readonly SharedFile[];
}

/**
 * Clears the way for another attempt. Neither touches etcd's data: init keeps the CAs once anything has run with
 * them, and issues the rest again in case a corrected setting changes a name.
 */
const BEFORE_RETRY = {
  init: sh`
    [ -n "$(ls ${MANIFESTS})" ] || [ -e "$(${ETCD_DATA})/member" ] || rm -rf ${PKI}
    rm -f ${KUBERNETES}/*.conf ${PKI}/apiserver.* ${PKI}/etcd/server.* ${PKI}/etcd/peer.*`,
  join: sh`
    rm -f ${KUBELET_CONF} ${KUBERNETES}/bootstrap-kubelet.conf ${CA_CERTIFICATE} ${KUBELET_FOLDER}/pki/kubelet-client*`,
};

const FLAGS = { init: ["--skip-token-print", "--skip-phases=show-join-command"], join: [] };

const place = ({ path, base64 }: SharedFile) =>
  sh`${write("encoded", base64)}; base64 -d encoded >shared; share shared ${path}`;

/** Tells a cluster that we are still creating from one that others built. */
export const INIT_MARKER = "add_node-init";

/** kubeadm only warns of a misspelt field in kubelet's or kube-proxy's configuration. */
const BEFORE_INIT = sh`
  if kubeadm config validate --config config.yaml 2>&1 | grep -o 'unknown field.*'; then exit 1; fi
  mkdir -p ${BEGUN}
  touch ${BEGUN}/${INIT_MARKER}`;

/** Another run may have got there first, so what preflight saw is checked again under the host's lock. */
export const runKubeadm = (host: Host, { operation, config, identity, sharedFiles = [] }: KubeadmRun) =>
  runJob(host, {
    name: "kubeadm",
    purpose: `finish kubeadm ${operation}`,
    script: sh`
      if grep -qsx ${operation} ${UNFINISHED}; then
        systemctl stop kubelet
        ${BEFORE_RETRY[operation]}
      elif [ -e ${UNFINISHED} ] || [ -e ${KUBELET_CONF} ] || [ -e ${CA_CERTIFICATE} ]; then
        echo "Another run has used this host since preflight."; exit 1
      fi
      ${write("config.yaml", config)}
      ${operation === "init" ? BEFORE_INIT : []}
      mkdir -p ${KUBELET_FOLDER} ${PATCHES}
      printf '%s\\n' format=1 ${operation} ${identity} >${UNFINISHED}.new
      sync ${UNFINISHED}.new
      mv ${UNFINISHED}.new ${UNFINISHED}
      ${SHARE}
      ${Script.join(sharedFiles.map(place))}
      kubeadm ${operation} --config config.yaml ${FLAGS[operation]}
      sync -f ${KUBERNETES}
      rm ${UNFINISHED}
      sync ${KUBELET_FOLDER}`,
  });

export interface KubeadmUpgrade {
  /** `apply` moves the cluster's own configuration too, and is for the first control plane. */
  readonly step: "apply" | "node";
  readonly version: string;
  readonly ignoredChecks: readonly string[];
}

/** The manifests have the new version well before kubeadm is done, so a marker says whether it finished. */
export const upgradeMarker = (step: KubeadmUpgrade["step"]) => `upgrade-${step}`;

/** kubeadm's checks of CoreDNS fail in a cluster that has none, even with `dns.disabled`. */
const SKIP_ABSENT_DNS = sh`
  dns=$(${LOCAL_KUBECTL} --namespace kube-system get deployments --selector k8s-app=kube-dns -o name)
  unchecked=
  [ -n "$dns" ] || unchecked=--ignore-preflight-errors=CoreDNSUnsupportedPlugins,CoreDNSMigration`;

export const runKubeadmUpgrade = (host: Host, { step, version, ignoredChecks }: KubeadmUpgrade) =>
  runJob(host, {
    name: "kubeadm",
    purpose: `finish kubeadm upgrade ${step}`,
    script: sh`
      mkdir -p ${BEGUN} ${PATCHES}
      touch ${BEGUN}/${upgradeMarker(step)}
      sync ${BEGUN}
      ${step === "apply" ? SKIP_ABSENT_DNS : sh`unchecked=`}
      kubeadm upgrade ${step === "apply" ? [step, `v${version}`, "--yes"] : [step]} --patches ${PATCHES} $unchecked \\
        ${ignoredChecks.map((check) => `--ignore-preflight-errors=${check}`)}
      sync -f ${KUBERNETES}
      rm -f ${BEGUN}/${upgradeMarker("apply")} ${BEGUN}/${upgradeMarker("node")}`,
  });
