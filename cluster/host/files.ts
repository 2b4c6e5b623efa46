// Brings configuration files to a host, restarts what reads them, and takes it all back if that does not recover.
import { dirname } from "node:path/posix";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { Script, sh } from "../../engine/transport/script.ts";
import { VIP_SERVICE } from "../config/vip.ts";
import type { HostFile } from "../plan.ts";
import { runJob, WITHIN, write } from "./job.ts";
import { ENVIRONMENT, MANIFESTS, OWNED_FILES, STATE } from "./paths.ts";
import { flagOf, LOCAL_KUBECTL, STATIC_PODS } from "./static-pods.ts";

/** Without `content`, the file goes. */
export type FileChange = Omit<HostFile, "content"> & { readonly content?: string };

/** What the host has at these paths and at those that Keelson owns, and which service reads each of the latter. */
export async function observeFiles(host: Host, paths: readonly string[]) {
  const script = sh`${ENVIRONMENT}
    show() { printf '%s %s ' "$1" "$2"; [ ! -f "$2" ] || { printf =; base64 -w 0 <"$2"; }; echo; }
    for path in ${paths}; do show - "$path"; done
    [ ! -e ${OWNED_FILES} ] || while read -r service path; do show "$service" "$path"; done <${OWNED_FILES}`;
  const output = (await runOrFail(host, "read the configuration files", script)).toString();
  const [contents, owned] = [new Map<string, string>(), new Map<string, string>()];
  for (const [, service = "", path = "", base64] of output.matchAll(/^(\S+) (.+) (?:=(\S*))?$/gm)) {
    if (service !== "-") owned.set(path, service);
    if (base64 !== undefined) contents.set(path, Buffer.from(base64, "base64").toString());
  }
  return { contents, owned };
}

/** Where the files that were last replaced are kept, under their full paths. */
const PREVIOUS = `${STATE}/previous`;

// kubelet takes any file in its manifests' folder for a pod, unless the name starts with a dot.
// containerd takes a registry's empty folder for its configuration, and then skips the default one.
const FUNCTIONS = sh`${WITHIN}
  place() { mkdir -p "\${2%/*}"; cp -p "$1" "\${2%/*}/.keelson-new"; sync "\${2%/*}/.keelson-new"; mv "\${2%/*}/.keelson-new" "$2"; }
  remove() { rm -f "$1"; case \${1%/*} in *.d/*) rmdir "\${1%/*}" 2>/dev/null || true ;; esac; }
  serves_cri() { ctr plugins list | awk '$1 ~ /\\.cri\\./ || $2 == "cri" { seen = 1; if ($NF != "ok") bad = 1 } END { exit bad || !seen }'; }
  stays_up() { pid=$(systemctl show --property=MainPID --value "$1"); sleep 3; [ "$pid" != 0 ] && [ -e "/proc/$pid" ]; }
  pod_state() {
    ${LOCAL_KUBECTL} --request-timeout 5s --namespace kube-system get pod "$1-$(${flagOf("etcd", "name")})" \\
      -o 'jsonpath={.metadata.annotations.kubernetes\\.io/config\\.hash} {.status.conditions[?(@.type=="Ready")].status}' 2>/dev/null
  }
  is_replaced() { now=$(pod_state "$1") && [ "\${now% *}" != "\${before% *}" ] && [ "\${now#* }" = True ]; }`;

function restartOf(service: string): Script {
  if (service === "none" || isStaticPod(service)) return sh`true`;
  if (service !== VIP_SERVICE) return sh`{ systemctl daemon-reload && systemctl restart ${service}; }`;
  return sh`if systemctl daemon-reload && [ -e /etc/systemd/system/${service}.service ]
    then systemctl enable ${service} && systemctl restart ${service}
    else systemctl stop ${service}; rm -f /etc/systemd/system/*.wants/${service}.service; fi`;
}

const isStaticPod = (service: string) => (STATIC_PODS as readonly string[]).includes(service);

function recoveryOf(service: string, timeout: number): Script {
  if (isStaticPod(service)) return sh`within ${timeout} is_replaced ${service}`;
  if (service === "containerd") return sh`within 20 serves_cri`;
  return service === "kubelet" ? sh`within 20 stays_up kubelet` : sh`true`;
}

function modeOf(path: string, content: string, secret = false): number {
  if (secret || path.startsWith(`${MANIFESTS}/`)) return 600;
  return content.startsWith("#!") ? 755 : 644;
}

const put = ({ path, content, secret }: FileChange) =>
  content === undefined
    ? sh`remove ${path}`
    : sh`${write("new", content)}; chmod ${modeOf(path, content, secret)} new; place new ${path}`;

function changeService(service: string, changes: readonly FileChange[], timeout: number): Script {
  const each = (step: (path: string, saved: string) => Script) =>
    Script.join(changes.map(({ path }) => step(path, `${PREVIOUS}${path}`)));
  return sh`
    ${each((path, saved) => sh`mkdir -p ${dirname(saved)}; rm -f ${saved}; [ ! -e ${path} ] || cp -p ${path} ${saved}`)}
    ${isStaticPod(service) ? sh`before=$(pod_state ${service}) || true` : []}
    ${Script.join(changes.map(put))}
    if ! { ${restartOf(service)} && ${recoveryOf(service, timeout)}; }; then
      ${isStaticPod(service) ? sh`tail -q -n 10 "$(ls -t /var/log/pods/kube-system_${service}-*/*/*.log | head -n 1)"` : sh`journalctl --no-pager --lines 10 --unit ${service}`} || true
      ${each((path, saved) => sh`if [ -e ${saved} ]; then place ${saved} ${path}; else remove ${path}; fi`)}
      ${restartOf(service)} || true
      echo ${service} "did not recover with the new configuration, and has its old one back."
      exit 1
    fi`;
}

/** Each service starts before those that need it. */
const ORDER = ["none", "containerd", "kubelet", ...STATIC_PODS, VIP_SERVICE];

export interface FileChanges {
  readonly changes: readonly FileChange[];
  /** All that Keelson owns afterwards, by path, with their services. */
  readonly owned: ReadonlyMap<string, string>;
  /** Seconds for a static pod to recover. Without it, nothing is restarted. */
  readonly restartTimeout?: number;
}

export function changeFiles(host: Host, { changes, owned, restartTimeout }: FileChanges): Promise<void> {
  const index = [...owned].map(([path, service]) => `${service} ${path}\n`).join("");
  const services = [...new Set(changes.map(({ service }) => service))];
  const steps =
    restartTimeout === undefined
      ? changes.map(put)
      : services
          .sort((a, b) => ORDER.indexOf(a) - ORDER.indexOf(b))
          .map((name) =>
            changeService(
              name,
              changes.filter(({ service }) => service === name),
              restartTimeout,
            ),
          );
  // A file is listed before it exists and until it is gone, so that a reset finds it whatever happens.
  return runJob(host, {
    name: "configure",
    purpose: "apply the configuration",
    script: sh`${FUNCTIONS}
      mkdir -p ${STATE}
      install -d -m 700 ${PREVIOUS}
      ${write("index", index)}
      touch ${OWNED_FILES}
      sort -u index ${OWNED_FILES} >both
      place both ${OWNED_FILES}
      ${Script.join(steps)}
      place index ${OWNED_FILES}`,
  });
}
