// Shell for a control plane's static pods. It works through the manifests and containerd, so it needs no API.
import { sh, type Script } from "../../engine/transport/script.ts";
import { ADMIN_CONF, MANIFESTS, PKI, RUNTIME } from "./paths.ts";

export const KUBERNETES_PODS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"] as const;
export const STATIC_PODS = ["etcd", ...KUBERNETES_PODS] as const;
export type StaticPod = (typeof STATIC_PODS)[number];

export const manifestOf = (pod: StaticPod): string => `${MANIFESTS}/${pod}.yaml`;

/** Prints the value of one of a static pod's flags. */
export const flagOf = (pod: StaticPod, flag: string): Script =>
  sh`sed -n ${`s/^ *- --${flag}=//p`} ${manifestOf(pod)}`;

export const ETCD_DATA = sh`{ ${flagOf("etcd", "data-dir")} 2>/dev/null | grep . || echo /var/lib/etcd; }`;

/** Other software keeps an etcd of its own in the same folder. */
export const HAS_KUBEADM_ETCD = sh`test -e ${manifestOf("etcd")} -o -e ${PKI}/etcd/ca.crt`;

/** Prints the ADDRESS:PORT of this host's API server. */
export const LOCAL_API = sh`sed -n 's/^.*kube-apiserver.advertise-address.endpoint: //p' ${manifestOf("kube-apiserver")}`;

/** kubectl for this host's own API server, so that a dead or moving endpoint is no obstacle. */
export const LOCAL_KUBECTL = sh`kubectl --kubeconfig ${ADMIN_CONF} --cache-dir ${RUNTIME}/kubectl --server "https://$(${LOCAL_API})"`;

export const CTR = sh`ctr --namespace k8s.io`;

/** Defines `running POD`, which prints the pod's container if it runs, and `stop POD`, which waits for its end. */
export const POD_FUNCTIONS = sh`
  running() {
    ids=$(${CTR} containers list --quiet "labels.\\"io.kubernetes.pod.namespace\\"==kube-system,labels.\\"io.kubernetes.pod.name\\"==$1-$(${flagOf("etcd", "name")}),labels.\\"io.kubernetes.container.name\\"==$1")
    [ -z "$ids" ] || ${CTR} tasks list | awk '$3 == "RUNNING" { print $1 }' | grep -Fx -m 1 "$ids" || true
  }
  stop() {
    id=$(running "$1") seconds=0 signal=TERM
    while [ -n "$id" ] && [ "$(running "$1")" = "$id" ]; do
      [ $seconds -lt 15 ] || signal=KILL
      case $seconds in 0 | 15) ${CTR} tasks kill --signal $signal "$id" || true ;; 60) echo "$1 does not stop"; return 1 ;; esac
      sleep 1
      seconds=$((seconds + 1))
    done
  }`;
