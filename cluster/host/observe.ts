import { KeelsonError } from "../../engine/errors.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { isRange, networkOf } from "../addresses.ts";
import { caHashOf, expiryOf } from "../certificates.ts";
import type { Architecture } from "../versions.ts";
import { imageVersion, plainVersion } from "../rules/skew.ts";
import { LOCK, UNFINISHED } from "./paths.ts";
import { PROBE } from "./probe.ts";
import type { Certificate, HostState, InterfaceAddress, KubeadmState } from "./state.ts";

const ARCHITECTURE_OF: Readonly<Record<string, Architecture>> = { x86_64: "amd64", aarch64: "arm64" };
const LOCK_WAIT_SECONDS = 900;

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
    isControlPlane: report.has("api-server") || (report.has("etcd-data") && report.has("kubeadm-etcd")),
    hasEtcdData: report.has("etcd-data"),
    unfinished: format === undefined ? undefined : { operation, identity },
  };
}

function localApiIn(report: Report): HostState["localApi"] {
  const [endpoint, address, port] = /^(.+):(\d+)$/.exec(report.first("local-api")) ?? [];
  return endpoint && address ? { endpoint, address, port: Number(port) } : undefined;
}

const certificatesIn = (report: Report): Certificate[] =>
  report.all("certificate").flatMap((line) => {
    const [name = "", base64 = ""] = line.split(" ");
    const expires = expiryOf(Buffer.from(base64, "base64"));
    return expires ? { name, expires } : [];
  });

function ownedFilesIn(report: Report): Record<string, string> {
  const checksums = new Map(report.all("checksum").map((line) => [line.slice(66), line.slice(0, 64)]));
  return Object.fromEntries(report.all("owned").map((path) => [path, checksums.get(path) ?? ""]));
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
  containerd:
    report.has("containerd") || report.has("our-containerd")
      ? {
          version: plainVersion(report.first("containerd").split(" ")[2]),
          isOurs: report.has("our-containerd"),
        }
      : undefined,
  foreignCniConfigs: report.all("cni").filter((name) => /(?<!^10-keelson)\.(conf|conflist|json)$/.test(name)),
  hasBuiltinNetwork: report.has("builtin-network"),
  kubeadm: kubeadmIn(report),
  manifestVersions: report.all("image").flatMap((line) => imageVersion(line) ?? []),
  kubeletVersion: plainVersion(report.all("kubelet")[0]),
  kubeletArgsFile: report.all("kubelet-args")[0],
  localApi: localApiIn(report),
  clusterName: report.all("cluster-name")[0],
  kubeletServer: report.all("kubelet-server")[0],
  certificates: certificatesIn(report),
  ownedFiles: ownedFilesIn(report),
  begun: report.all("begun"),
  hasOurPrograms: report.has("our-programs"),
  backups: report.all("backup"),
});

/** Looks at a host, changing nothing. If an earlier run's job is still at work, it waits for the outcome. */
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
      hint: "See `systemctl status 'keelson-*'` there.",
    });
  }
  return observeHost(host, onWait);
}
