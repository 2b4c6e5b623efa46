import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { CRI_SOCKET } from "../config/kubeadm.ts";
import { VIP_SERVICE } from "../config/vip.ts";
import { CLEAR_FIREWALL } from "./firewall.ts";
import { runJob } from "./job.ts";
import {
  BEGUN,
  INSTALLED,
  KUBELET_FOLDER,
  KUBERNETES,
  LOGS,
  OWNED_FILES,
  RUNTIME,
  SHARED_FILES,
  STATE,
} from "./paths.ts";
import { CTR, ETCD_DATA, HAS_KUBEADM_ETCD } from "./static-pods.ts";

const UNITS = "/etc/systemd/system";
const NETWORK_SERVICE = "keelson-pod-network";

/**
 * Defines `unmount_below FOLDER` and `empty FOLDER`. What is mounted below a folder is somebody's volume, and
 * `rm --one-file-system` cannot tell a bind mount, so nothing is deleted while any mount remains.
 */
const FUNCTIONS = sh`
  mounts_below() {
    folder=$(realpath -m "$1")/ awk '{ path = $5; gsub(/\\\\040/, " ", path) } index(path, ENVIRON["folder"]) == 1 { print $5 }' /proc/self/mountinfo |
      sed 's/\\\\\\([0-7]\\)/\\\\0\\1/g' | sort -r
  }
  unmount_below() {
    for pass in 1 2 3; do
      mounts_below "$1" | while read -r escaped; do
        path=$(printf %b "$escaped")
        umount --no-canonicalize "$path" 2>/dev/null || [ $pass = 1 ] || umount --no-canonicalize --lazy "$path" || true
      done
      [ -n "$(mounts_below "$1")" ] || return 0
    done
    echo "Still mounted, so nothing below $1 was deleted:"; mounts_below "$1"; return 1
  }
  empty() {
    [ -d "$1" ] || return 0
    unmount_below "$1"
    find "$1/" -xdev -mindepth 1 -delete
    rmdir "$1" 2>/dev/null || true
  }
  has_unit() { systemctl cat "$1" >/dev/null 2>&1; }
  retire() { for unit; do ! has_unit "$unit" || systemctl disable --now "$unit"; done; }`;

/** Ends the host's membership. The CA goes last, so that a host on which this was cut short is still known as ours. */
const LEAVE = sh`
  data=$(${ETCD_DATA})
  ! has_unit kubelet || systemctl stop kubelet
  if command -v containerd >/dev/null && has_unit containerd && systemctl start containerd; then
    for id in $(${CTR} tasks list --quiet); do ${CTR} tasks kill --all --signal KILL "$id" || true; done
  fi
  unmount_below ${KUBELET_FOLDER}
  ! ${HAS_KUBEADM_ETCD} || rm -rf "$data/member" "$data"/member.before-*
  rm -rf "$data"/keelson-*
  # Given no kubeconfig, kubeadm asks no API, which may be gone. etcd's membership was settled from a survivor.
  ! command -v kubeadm >/dev/null ||
    kubeadm reset --force --cleanup-tmp-dir --skip-phases=remove-etcd-member --kubeconfig=none --cri-socket=${CRI_SOCKET}
  # A sandbox that was starting when containerd once restarted is unknown to it.
  systemctl kill --signal KILL kubepods.slice 2>/dev/null || true
  for shim in $(grep -las 'containerd-shim.*-namespace.k8s\\.io.-id' /proc/[0-9]*/cmdline | cut -d / -f 3); do
    case $(cat /proc/$shim/comm 2>/dev/null) in containerd-shim*) kill -KILL $shim || true ;; esac
  done
  empty ${KUBELET_FOLDER}
  rm -rf ${KUBERNETES}/pki ${KUBERNETES}/tmp ${KUBERNETES}/manifests/*.yaml
  for name in admin super-admin kubelet bootstrap-kubelet controller-manager scheduler; do rm -f ${KUBERNETES}/$name.conf; done`;

const LINKS = ["cni0", "flannel.1", "vxlan.calico", "cilium_host", "cilium_vxlan", "kube-ipvs0"];
const CNI_FILES = [
  "10-keelson.conflist",
  "10-flannel.conflist",
  "10-calico.conflist",
  "calico-kubeconfig",
  "05-cilium.conflist",
];

const CLEAR_NETWORK = sh`
  for link in ${LINKS}; do ip link delete "$link" 2>/dev/null || true; done
  ip route flush proto 75 2>/dev/null || true
  ${CLEAR_FIREWALL}
  for name in ${CNI_FILES}; do rm -f "/etc/cni/net.d/$name"; done
  for folder in /var/lib/cni/networks/keelson /var/lib/cni/networks/cbr0 /var/lib/cni/flannel /run/flannel /var/lib/calico /var/log/pods /var/log/containers; do
    empty "$folder"
  done
  rm -f ${UNITS}/${NETWORK_SERVICE}.service /usr/local/sbin/${NETWORK_SERVICE} ${STATE}/pod-network.*`;

/** containerd stays if it is not ours, or if anything but Kubernetes has used it. */
const REMOVE_SOFTWARE = sh`
  is_only_ours() {
    if users=$(ctr namespaces list --quiet); then [ "\${users:-k8s.io}" = k8s.io ]
    else [ -z "$(ls -A /var/lib/containerd 2>/dev/null)" ]; fi
  }
  uninstall() {
    [ -e ${INSTALLED}/"$1" ] || return 0
    tail -n +2 ${INSTALLED}/"$1" | cut -d ' ' -f 4- | while read -r name; do rm -f "$2/$name"; done
    rm ${INSTALLED}/"$1"
  }
  if [ -e ${INSTALLED}/kubelet ]; then
    retire kubelet
    rm -f ${UNITS}/kubelet.service ${UNITS}/kubelet.service.d/10-kubeadm.conf
  fi
  for program in kubeadm kubelet kubectl; do uninstall $program /usr/local/bin; done
  if [ -e ${INSTALLED}/containerd ] && is_only_ours; then
    retire containerd
    empty /run/containerd
    empty /var/lib/containerd
    rm -f ${UNITS}/containerd.service
    uninstall cni-plugins /opt/cni/bin
    uninstall runc /usr/local/sbin
    uninstall containerd /usr/local/bin
    rm -f ${INSTALLED}/image-*
  fi
  rm -f /etc/sysctl.d/99-zz-keelson.conf
  [ ! -e ${STATE}/masked-swap ] || { systemctl unmask swap.target; rm ${STATE}/masked-swap; }`;

/** A containerd that stays keeps its configuration. */
const REMOVE_FILES = sh`
  if [ -e ${OWNED_FILES} ]; then
    while read -r service path; do
      if [ "$service" = containerd ] && [ -e ${INSTALLED}/containerd ]; then echo "$service $path"
      else rm -f "$path"; case \${path%/*} in *.d | *.d/*) rmdir "\${path%/*}" 2>/dev/null || true ;; esac; fi
    done <${OWNED_FILES} >kept
    if [ -s kept ]; then cp kept ${OWNED_FILES}; else rm ${OWNED_FILES}; fi
  fi
  if [ -e ${SHARED_FILES} ]; then xargs -r -d '\\n' rm -f <${SHARED_FILES}; rm ${SHARED_FILES}; fi
  systemctl daemon-reload
  rm -rf ${STATE}/staged ${STATE}/backups ${STATE}/previous ${RUNTIME}/kubectl ${INSTALLED}/.stage
  rm -f ${INSTALLED}/.lock ${INSTALLED}/.new
  [ ! -d ${BEGUN} ] || find ${BEGUN} -type f ! -name reset ! -name delete_node -delete
  rmdir ${INSTALLED} ${KUBERNETES}/manifests ${KUBERNETES}/patches ${KUBERNETES} ${UNITS}/kubelet.service.d "$data" \\
    /etc/containerd/certs.d /etc/containerd 2>/dev/null || true
  rm -rf ${LOGS}`;

/** Undoes a control plane's unfinished join. Its software and configuration stay for the next attempt. */
export const abandonJoin = (host: Host): Promise<void> =>
  runJob(host, { name: "reset", purpose: "clear the unfinished join", script: sh`${FUNCTIONS}\n${LEAVE}` });

/** `kubeadm reset`, and all that it leaves behind. */
export const resetHost = (host: Host, { keepSoftware }: { keepSoftware: boolean }): Promise<void> =>
  runJob(host, {
    name: "reset",
    purpose: "reset the host",
    script: sh`${FUNCTIONS}
      retire ${VIP_SERVICE} ${NETWORK_SERVICE}
      ${LEAVE}
      ${CLEAR_NETWORK}
      ${keepSoftware ? [] : REMOVE_SOFTWARE}
      ${REMOVE_FILES}`,
  });
