import { sh } from "../../engine/transport/script.ts";
import {
  ADMIN_CONF,
  BACKUPS,
  BEGUN,
  CA_CERTIFICATE,
  ENVIRONMENT,
  INSTALLED,
  KUBELET_CERTIFICATE,
  KUBELET_CONF,
  KUBERNETES,
  LOCK,
  OWNED_FILES,
  PKI,
  UNFINISHED,
} from "./paths.ts";
import { ETCD_DATA, HAS_KUBEADM_ETCD, KUBERNETES_PODS, LOCAL_API, manifestOf } from "./static-pods.ts";

const COMMANDS = ["awk", "flock", "gzip", "ip", "keepalived", "losetup", "mount", "nft", "sha256sum", "tar"];

/** Prints "certificate PATH BASE64" for the first certificate in each file. It never prints a key. */
const CERTIFICATES = `FNR == 1 { done = 0; inside = 0; body = "" }
  done { next }
  $1 == "client-certificate-data:" { print "certificate", FILENAME, $2; done = 1 }
  /^-----END CERTIFICATE/ { print "certificate", FILENAME, body; done = 1 }
  inside { body = body $1 }
  /^-----BEGIN CERTIFICATE/ { inside = 1 }`;

/** Looks at a host. Each line of output is KEY VALUE, and keys may repeat. */
export const PROBE = sh`${ENVIRONMENT}
  say() { key=$1; shift; "$@" 2>/dev/null | sed "s/^/$key /;\\$a\\\\"; }
  flag() { key=$1; shift; if "$@" 2>/dev/null; then echo "$key yes"; fi; }
  if [ "$(id -u)" != 0 ]; then echo unprivileged yes; exit; fi
  if [ -e ${LOCK} ] && ! flock -s -n ${LOCK} true; then echo busy yes; exit; fi
  say machine uname -m
  say machine-id cat /etc/machine-id
  say boot-id cat /proc/sys/kernel/random/boot_id
  say glibc getconf GNU_LIBC_VERSION
  say processors nproc
  say memory grep MemTotal /proc/meminfo
  say swap tail -n +2 /proc/swaps
  flag systemd [ -d /run/systemd/system ]
  flag cgroup2 [ -e /sys/fs/cgroup/cgroup.controllers ]
  for name in ${COMMANDS}; do command -v "$name" >/dev/null || echo "missing $name"; done
  say address ip -o -4 address show up scope global
  say link ip -o link show up
  say default-route ip -4 route show default
  say listening grep -hE '^ *[0-9]+: [^ ]+ [^ ]+ 0A ' /proc/net/tcp /proc/net/tcp6
  say containerd containerd --version
  flag our-containerd [ -e ${INSTALLED}/containerd ]
  say cni ls /etc/cni/net.d
  flag builtin-network [ -e /etc/systemd/system/keelson-pod-network.service ]
  say ca cat ${CA_CERTIFICATE}
  flag kubelet-conf [ -e ${KUBELET_CONF} ]
  flag api-server [ -e ${manifestOf("kube-apiserver")} ]
  flag kubeadm-etcd ${HAS_KUBEADM_ETCD}
  flag etcd-data [ -e "$(${ETCD_DATA})/member" ]
  say unfinished cat ${UNFINISHED}
  say image grep -h '^ *image: ' ${KUBERNETES_PODS.map(manifestOf)}
  [ ! -e ${KUBELET_CONF} ] || say kubelet kubelet --version
  say kubelet-args grep -l '^KUBELET_EXTRA_ARGS=.*--' /etc/default/kubelet /etc/sysconfig/kubelet
  say local-api ${LOCAL_API}
  say cluster-name sed -n 's/^current-context: kubernetes-admin@//p' ${ADMIN_CONF}
  say kubelet-server sed -n 's|^ *server: https://||p' ${KUBELET_CONF}
  set --
  for file in ${PKI}/*.crt ${PKI}/etcd/*.crt ${KUBERNETES}/*.conf ${KUBELET_CERTIFICATE}; do
    [ ! -f "$file" ] || set -- "$@" "$file"
  done
  awk ${CERTIFICATES} "$@" </dev/null
  if [ -e ${OWNED_FILES} ]; then
    say owned cut -d ' ' -f 2- ${OWNED_FILES}
    cut -d ' ' -f 2- ${OWNED_FILES} | say checksum xargs -r -d '\\n' sha256sum
  fi
  say begun ls ${BEGUN}
  say backup ls ${BACKUPS}
  for name in containerd kubeadm kubelet; do flag our-programs [ -e ${INSTALLED}/$name ]; done
  say time date +%s`;
