import { randomUUID } from "node:crypto";
import { TaskFailure } from "../../engine/modules/module.ts";
import { outputText } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh, type Script } from "../../engine/transport/script.ts";
import {
  CA_CERTIFICATE,
  ENVIRONMENT,
  KUBEADM_LOG,
  KUBERNETES,
  LOCK,
  RUNTIME,
  STATE,
  UNFINISHED,
} from "./paths.ts";

export interface KubeadmRun {
  readonly operation: "init" | "join";
  readonly config: string;
  readonly identity: string;
}

/**
 * Clears the way for another attempt. Neither touches etcd's data: init keeps the CAs once anything has run with
 * them, and issues the rest again in case a corrected setting changes a name.
 */
const BEFORE_RETRY = {
  init: sh`
    [ -n "$(ls ${KUBERNETES}/manifests)" ] || [ -e /var/lib/etcd/member ] || rm -rf ${KUBERNETES}/pki
    rm -f ${KUBERNETES}/*.conf ${KUBERNETES}/pki/apiserver.* ${KUBERNETES}/pki/etcd/server.* ${KUBERNETES}/pki/etcd/peer.*`,
  join: sh`
    rm -f ${KUBERNETES}/kubelet.conf ${KUBERNETES}/bootstrap-kubelet.conf ${CA_CERTIFICATE} /var/lib/kubelet/pki/kubelet-client*`,
};

const FLAGS = { init: ["--skip-token-print", "--skip-phases=show-join-command"], join: [] };

/** Another run may have got there first, so what preflight saw is checked again under the lock. */
const job = ({ operation, identity }: KubeadmRun, folder: string): Script => sh`${ENVIRONMENT}
  set -e
  trap ${sh`rm -f ${folder}/config.yaml ${folder}/job`.source} EXIT
  exec >${folder}/output 2>&1 9>${LOCK}
  if ! flock -n 9 && ! flock -w 5 9; then echo "Another run holds this host's lock."; exit 1; fi
  if grep -qsx ${operation} ${UNFINISHED}; then
    systemctl stop kubelet
    ${BEFORE_RETRY[operation]}
  elif [ -e ${UNFINISHED} ] || [ -e ${KUBERNETES}/kubelet.conf ] || [ -e ${CA_CERTIFICATE} ]; then
    echo "Another run has used this host since preflight."; exit 1
  fi
  mkdir -p ${STATE} /var/lib/kubelet
  printf '%s\\n' format=1 ${operation} ${identity} >${UNFINISHED}.new
  sync ${UNFINISHED}.new
  mv ${UNFINISHED}.new ${UNFINISHED}
  install -m 600 /dev/null ${KUBEADM_LOG}
  ln -sf ${KUBEADM_LOG} ${folder}/output
  kubeadm ${operation} --config ${folder}/config.yaml ${FLAGS[operation]} >${KUBEADM_LOG} 2>&1
  sync -f ${KUBERNETES}
  rm ${UNFINISHED}
  sync /var/lib/kubelet`;

/** Runs kubeadm as a systemd unit of its own, so that it finishes and keeps the host's lock if this run dies. */
export async function runKubeadm(host: Host, run: KubeadmRun): Promise<void> {
  const unit = `keelson-kubeadm-${randomUUID().slice(0, 8)}`;
  const folder = `${RUNTIME}/${unit}`;
  const { status, stdout, stderr } = await host.run(
    sh`${ENVIRONMENT}
      umask 077
      mkdir -p ${folder} && cat >${folder}/config.yaml && printf %s ${job(run, folder).source} >${folder}/job || exit
      systemd-run --quiet --collect --unit=${unit} --property=Type=oneshot --setenv=HOME=/root /bin/sh ${folder}/job
      status=$?
      tail -n 40 ${folder}/output
      rm -rf ${folder}
      exit $status`,
    { stdin: run.config },
  );
  if (status === 0) return;
  throw new TaskFailure(
    `kubeadm ${run.operation} failed`,
    { cmd: `kubeadm ${run.operation}`, rc: status, stderr: outputText(stdout) || outputText(stderr) },
    { hint: `See ${KUBEADM_LOG} and \`journalctl -u kubelet\` on the host, then run add_node again.` },
  );
}
