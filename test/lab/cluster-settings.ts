import { readFileSync } from "node:fs";
import { join } from "node:path";

// kubeadm's own Corefile has options that are newer than the CoreDNS which the lab can install.
const COREFILE = `.:53 {
    errors
    health
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
    }
    cache 30
    reload
}
`;

/** The inventory variables that fit a cluster to the lab. Each is a setting that any user has. */
export function clusterSettings(bundleFolder: string, version: string) {
  const { files, images } = JSON.parse(readFileSync(join(bundleFolder, "manifest.json"), "utf8"));
  const etcdTag = images.find(({ name }) => name.includes("/etcd:")).name.split(":")[1];
  const containerd = files.find(({ component }) => component === "containerd").version;
  const runtimePlugin = containerd.startsWith("1.")
    ? "io.containerd.grpc.v1.cri"
    : "io.containerd.cri.v1.runtime";
  return {
    kube_version: version,
    kube_bundle: bundleFolder,
    coredns_corefile: COREFILE,
    // kubeadm picks etcd's flags by this tag, and the lab's etcd is older than kubeadm's choice.
    kubeadm_cluster_config: { etcd: { local: { imageTag: etcdTag } } },
    // The hosts share the machine's kernel: they cannot read its configuration or size its conntrack table.
    kubeadm_ignore_preflight_errors: ["SystemVerification"],
    kube_proxy_config: { mode: "nftables", conntrack: { maxPerCore: 0 } },
    // They share its disk too, however full that is.
    kubelet_config: {
      evictionHard: { "nodefs.available": "0%", "imagefs.available": "0%" },
      imageGCHighThresholdPercent: 100,
    },
    containerd_config: {
      plugins: { [runtimePlugin]: { restrict_oom_score_adj: true, disable_hugetlb_controller: true } },
    },
  };
}
