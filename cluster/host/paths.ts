import { sh } from "../../engine/transport/script.ts";

export const KUBERNETES = "/etc/kubernetes";
export const ADMIN_CONF = `${KUBERNETES}/admin.conf`;
export const CA_CERTIFICATE = `${KUBERNETES}/pki/ca.crt`;

export const STATE = "/var/lib/keelson";
export const RUNTIME = "/run/keelson";
export const LOCK = `${RUNTIME}/lock`;
export const KUBEADM_LOG = `${STATE}/kubeadm.log`;
export const INSTALLED = `${STATE}/installed`;

/** Exists from the start of an init or join until its success. `kubeadm reset` empties this folder. */
export const UNFINISHED = "/var/lib/kubelet/keelson-unfinished";

/** sudo's PATH lacks /usr/local on some systems, and the output that we parse must not be translated. */
export const ENVIRONMENT = sh`export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`;
