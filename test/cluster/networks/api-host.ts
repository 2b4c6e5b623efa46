import { join } from "node:path";
import { labBundle } from "../../lab/lab.ts";
import { ARCH } from "../../lab/images.ts";
import { kubernetesPrograms } from "../../lab/kubernetes.ts";
import { hostWith } from "../lab-tools.ts";

/** kubeadm writes the files, and the programs run outside any pod. */
const startApi = (version) => `set -e
  tar -xzf /opt/etcd.tar.gz -C /usr/local/bin --strip-components=1
  systemd-run etcd --data-dir /run/etcd --unsafe-no-fsync
  cat >/run/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: $(hostname -I)}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v${version}
encryptionAlgorithm: ECDSA-P256
etcd: {external: {endpoints: ["http://127.0.0.1:2379"]}}
END
  for phase in 'certs all' 'kubeconfig super-admin' 'control-plane apiserver'; do
    kubeadm init phase $phase --config /run/kubeadm.yaml
  done
  cd /etc/kubernetes
  cp super-admin.conf admin.conf
  systemd-run kube-apiserver $(sed -n 's/^ *- --/--/p' manifests/kube-apiserver.yaml)
  timeout 120 sh -c 'until kubectl --kubeconfig admin.conf get --raw /readyz; do sleep 0.5; done' >/dev/null 2>&1`;

/** A lab host that runs kube-apiserver and etcd, and nothing else of a cluster. */
export async function apiHost(version = "1.34.3") {
  const [programs, bundle] = await Promise.all([kubernetesPrograms(version), labBundle(version)]);
  const paths = ["kubeadm", "kubectl", "kube-apiserver"].map((name) => [
    `usr/local/bin/${name}`,
    join(programs, name),
  ]);
  const tools = await hostWith("api", {
    ...Object.fromEntries(paths),
    "opt/etcd.tar.gz": join(bundle, ARCH, "etcd.tar.gz"),
  });
  await tools.machine.run(startApi(version));
  const kubectl = (words) => tools.machine.run(`kubectl --kubeconfig /etc/kubernetes/admin.conf ${words}`);
  return { ...tools, kubectl };
}
