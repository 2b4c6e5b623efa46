import { sh } from "../../engine/transport/script.ts";

export const KUBERNETES = "/etc/kubernetes";
export const MANIFESTS = `${KUBERNETES}/manifests`;
export const PATCHES = `${KUBERNETES}/patches`;
export const PKI = `${KUBERNETES}/pki`;
export const ADMIN_CONF = `${KUBERNETES}/admin.conf`;
export const KUBELET_CONF = `${KUBERNETES}/kubelet.conf`;
export const CA_CERTIFICATE = `${PKI}/ca.crt`;

export const KUBELET_FOLDER = "/var/lib/kubelet";
export const KUBELET_CONFIG = `${KUBELET_FOLDER}/config.yaml`;
export const KUBELET_CERTIFICATE = `${KUBELET_FOLDER}/pki/kubelet-client-current.pem`;

export const STATE = "/var/lib/keelson";
export const INSTALLED = `${STATE}/installed`;
/** Verified files that wait for their turn, each named by its checksum. */
export const STAGED = `${STATE}/staged`;
export const BACKUPS = `${STATE}/backups`;
/** A line of SERVICE PATH for each configuration file that Keelson owns. */
export const OWNED_FILES = `${STATE}/files.v1`;
/** The paths of the keys and other files that came from another control plane, or from a backup. */
export const SHARED_FILES = `${STATE}/shared.v1`;
/** An empty file for each operation, or step of one, that has begun on the host and not ended. */
export const BEGUN = `${STATE}/begun.v1`;
export const LOGS = "/var/log/keelson";

export const RUNTIME = "/run/keelson";
export const LOCK = `${RUNTIME}/lock`;
export const CLUSTER_LOCK = `${RUNTIME}/cluster-lock.v1`;

/** Exists from the start of an init or join until its success. `kubeadm reset` empties this folder. */
export const UNFINISHED = `${KUBELET_FOLDER}/keelson-unfinished`;

/** sudo's PATH lacks /usr/local on some systems, and the output that we parse must not be translated. */
export const ENVIRONMENT = sh`export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`;
