import { KeelsonError } from "../../engine/errors.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { isRange, networkOf } from "../addresses.ts";
import { caHashOf } from "../certificates.ts";
import type { Architecture } from "../versions.ts";
import { CA_CERTIFICATE, ENVIRONMENT, INSTALLED, KUBERNETES, LOCK, UNFINISHED } from "./paths.ts";
import type { HostState, InterfaceAddress, KubeadmState } from "./state.ts";

const COMMANDS = ["awk", "flock", "gzip", "ip", "losetup", "mount", "nft", "sha256sum", "tar"];
const ARCHITECTURE_OF: Readonly<Record<string, Architecture>> = { x86_64: "amd64", aarch64: "arm64" };
const LOCK_WAIT_SECONDS = 900;

// Each line of output is KEY VALUE, and keys may repeat.
const PROBE = sh`${ENVIRONMENT}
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
  if [ -e ${INSTALLED}/containerd ]; then say containerd-config sha256sum /etc/containerd/config.toml
  else flag foreign-containerd systemctl -q is-active containerd; fi
  say cni ls /etc/cni/net.d
  flag builtin-network [ -e /etc/systemd/system/keelson-pod-network.service ]
  say ca cat ${CA_CERTIFICATE}
  flag kubelet-conf [ -e ${KUBERNETES}/kubelet.conf ]
  flag api-server [ -e ${KUBERNETES}/manifests/kube-apiserver.yaml ]
  flag etcd-data [ -e /var/lib/etcd/member ]
  say unfinished cat ${UNFINISHED}
  say time date +%s`;

class Report {
  readonly #values = new Map<string, string[]>();

  constructor(output: string) {
    for (const [, key = "", value = ""] of output.matchAll(/^(\S+) (.*)$/gm)) {
      const values = this.all(key);
      values.push(value);
      this.#values.set(key, values);
    }
  }

  all = (key: string): string[] => this.#values.get(key) ?? [];
  first = (key: string): string => this.all(key)[0] ?? "";
  has = (key: string): boolean => this.#values.has(key);
}

function addressesIn(report: Report): InterfaceAddress[] {
  const mtuByIndex = new Map(report.all("link").map((line) => [parseInt(line), /mtu (\d+)/.exec(line)?.[1]]));
  return report.all("address").flatMap((line) => {
    const [, device = "", address = "", bits = "32"] =
      /^\d+: (\S+)\s+inet ([\d.]+)(?:\/(\d+))?/.exec(line) ?? [];
    const range = `${address}/${bits}`;
    const mtu = Number(mtuByIndex.get(parseInt(line)) ?? 1500);
    return isRange(range) ? [{ device, address, network: networkOf(range), mtu }] : [];
  });
}

function kubeadmIn(report: Report): KubeadmState {
  const [format, operation = "", identity = ""] = report.all("unfinished");
  if (format !== undefined && format !== "format=1") {
    throw new KeelsonError(`${UNFINISHED} was written by a newer Keelson`, { hint: "Upgrade Keelson." });
  }
  return {
    caHash: caHashOf(report.all("ca").join("\n")),
    hasKubeletConf: report.has("kubelet-conf"),
    isControlPlane: report.has("api-server") || report.has("etcd-data"),
    hasEtcdData: report.has("etcd-data"),
    unfinished: format === undefined ? undefined : { operation, identity },
  };
}

const stateIn = (report: Report): HostState => ({
  arch: ARCHITECTURE_OF[report.first("machine")],
  machine: report.first("machine"),
  machineId: report.first("machine-id"),
  bootId: report.first("boot-id"),
  clockOffsetSeconds: Number(report.first("time")) - Date.now() / 1000,
  glibc: /\d+\.\d+/.exec(report.first("glibc"))?.[0],
  hasSystemd: report.has("systemd"),
  hasCgroupV2: report.has("cgroup2"),
  hasSwap: report.has("swap"),
  processors: Number(report.first("processors")),
  memoryMiB: Math.floor(Number(/\d+/.exec(report.first("memory"))?.[0]) / 1024),
  missingCommands: report.all("missing"),
  addresses: addressesIn(report),
  defaultRouteDevice: / dev (\S+)/.exec(report.first("default-route"))?.[1],
  listeningPorts: report.all("listening").map((line) => parseInt(/:([\dA-F]{4}) /.exec(line)?.[1] ?? "", 16)),
  runsForeignContainerd: report.has("foreign-containerd"),
  containerdConfigSha256: report.all("containerd-config")[0]?.slice(0, 64),
  foreignCniConfigs: report.all("cni").filter((name) => /(?<!^10-keelson)\.(conf|conflist|json)$/.test(name)),
  hasBuiltinNetwork: report.has("builtin-network"),
  kubeadm: kubeadmIn(report),
});

/** Looks at a host, changing nothing. If an earlier run's kubeadm is still at work, it waits for the outcome. */
export async function observeHost(host: Host, onWait: () => void): Promise<HostState> {
  const report = new Report((await runOrFail(host, "inspect the host", PROBE)).toString());
  if (report.has("unprivileged")) {
    throw new KeelsonError("commands do not run as root", { hint: "Log in as root, or allow become." });
  }
  if (!report.has("busy")) return stateIn(report);

  onWait();
  const { status } = await host.run(sh`flock -s -w ${LOCK_WAIT_SECONDS} ${LOCK} true`);
  if (status !== 0) {
    throw new KeelsonError(`another run has held ${LOCK} for ${LOCK_WAIT_SECONDS / 60} minutes`, {
      hint: "See `systemctl status 'keelson-kubeadm-*'` there.",
    });
  }
  return observeHost(host, onWait);
}
