// Issues certificates with the CA on a control plane. None of it needs the API, which expiry takes down.
import { parse } from "yaml";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { Script, sh } from "../../engine/transport/script.ts";
import { isList, type ValueMap } from "../../engine/values.ts";
import { serialize } from "../config/kubeadm.ts";
import { override, textAt, valueAt } from "../config/overrides.ts";
import { runJob, WITHIN, write } from "./job.ts";
import {
  ENVIRONMENT,
  KUBELET_CERTIFICATE,
  KUBELET_CONF,
  KUBELET_FOLDER,
  KUBERNETES,
  PKI,
  STATE,
} from "./paths.ts";
import { POD_FUNCTIONS, STATIC_PODS } from "./static-pods.ts";

/** Renews every certificate that kubeadm manages, and restarts the control plane, which reads most only once. */
export const renewCertificates = (host: Host, documents: readonly ValueMap[]): Promise<void> =>
  runJob(host, {
    name: "certificates",
    purpose: "renew the certificates",
    script: sh`${POD_FUNCTIONS}
      ${WITHIN}
      install -d -m 700 ${STATE}/previous
      cp -a --parents ${PKI} ${KUBERNETES}/*.conf ${STATE}/previous
      ${write("config.yaml", serialize(documents))}
      kubeadm certs renew all --config config.yaml
      sync -f ${KUBERNETES}
      is_running() { [ -n "$(running "$1")" ]; }
      ${Script.join(STATIC_PODS.map((pod) => sh`stop ${pod}`))}
      # A new kubelet starts them at once, where the old one might be backing off from earlier crashes.
      systemctl restart kubelet
      ${Script.join(STATIC_PODS.map((pod) => sh`within 120 is_running ${pod} || { echo ${pod} did not start; exit 1; }`))}`,
  });

/** Gives the API server a certificate with the names that `documents` ask for. It picks that up while it runs. */
export function reissueApiCertificate(host: Host, documents: readonly ValueMap[]): Promise<void> {
  const folder = `${STATE}/previous/reissue`;
  const elsewhere = documents.map((document) =>
    document.kind === "ClusterConfiguration" ? override(document, { certificatesDir: folder }) : document,
  );
  return runJob(host, {
    name: "certificates",
    purpose: "reissue the API server's certificate",
    script: sh`
      rm -rf ${folder}
      install -d -m 700 ${STATE}/previous ${folder}
      ln -s ${PKI}/ca.crt ${PKI}/ca.key ${folder}
      ${write("config.yaml", serialize(elsewhere))}
      kubeadm init phase certs apiserver --config config.yaml
      cp -p ${folder}/apiserver.key ${PKI}/.key
      cp -p ${folder}/apiserver.crt ${PKI}/.crt
      sync -f ${PKI}
      mv ${PKI}/.key ${PKI}/apiserver.key
      mv ${PKI}/.crt ${PKI}/apiserver.crt
      rm -r ${folder}`,
  });
}

/** A client certificate and its key. It is short-lived, since a running kubelet gets its own. */
export async function issueKubeletCertificate(controlPlane: Host, nodeName: string, configuration: ValueMap) {
  const script = sh`${ENVIRONMENT}
    kubeadm kubeconfig user --config /dev/stdin --org system:nodes --client-name system:node:${nodeName} --validity-period 24h`;
  const options = { stdin: serialize([configuration]) };
  const kubeconfig = await runOrFail(controlPlane, `issue a certificate for ${nodeName}`, script, options);
  const users = valueAt(parse(kubeconfig.toString()), "users");
  const field = (name: string) => atob(textAt(isList(users) ? users[0] : null, "user", name) ?? "");
  return field("client-certificate-data") + field("client-key-data");
}

export const installKubeletCertificate = (host: Host, pem: string): Promise<void> =>
  runJob(host, {
    name: "certificates",
    purpose: "give kubelet its certificate",
    script: sh`
      umask 077
      mkdir -p ${KUBELET_FOLDER}/pki
      ${write(`${KUBELET_FOLDER}/pki/kubelet-client-keelson.pem`, pem)}
      ln -sf ${KUBELET_FOLDER}/pki/kubelet-client-keelson.pem ${KUBELET_CERTIFICATE}
      sed -i -E ${`s#(client-certificate|client-key)-data: .*#\\1: ${KUBELET_CERTIFICATE}#`} ${KUBELET_CONF}
      systemctl restart kubelet`,
  });
