import type { Host } from "../../transport/host.ts";
import { sh } from "../../transport/script.ts";
import { hostPath } from "../files/paths.ts";
import { rowsOf } from "../facts/survey.ts";
import { TaskFailure } from "../module.ts";

/** One look at a path or port: its text if that was wanted, or else empty. Undefined if it is not there. */
export type Sighting = string | undefined;

export async function lookAtPath(host: Host, path: string, wantsText: boolean): Promise<Sighting> {
  const read = wantsText ? sh`if [ -f "$1" ]; then cat <"$1"; fi` : sh`:`;
  const { status, stdout } = await host.run(
    sh`set -- ${hostPath(path)}; [ -e "$1" ] || exit 1; ${read}; exit 0`,
  );
  return status === 0 ? stdout.toString() : undefined;
}

export interface PortProbe {
  readonly address: string;
  readonly port: number;
  readonly seconds: number;
  /** How much of what the server says to wait for. */
  readonly read: "nothing" | "greeting" | "everything";
}

const NO_CLIENT = 97;

/** Says "open" once it has connected, then passes on what the server sends. */
function connectScript({ address, port, seconds, read }: PortProbe) {
  const reader = { nothing: "", greeting: "exec dd bs=65536 count=1 <&3", everything: "exec cat <&3" }[read];
  const bash = `exec 3<>"/dev/tcp/$1/$2" || exit; echo open; ${reader}`;
  return sh`set -- ${address} ${port}
    if command -v bash >/dev/null; then exec timeout ${seconds} bash -c ${bash} bash "$@"; fi
    if ! command -v nc >/dev/null; then cat /proc/net/tcp /proc/net/tcp6; exit ${NO_CLIENT}; fi
    case $(nc --help 2>&1) in
      *BusyBox*) nc -w ${seconds} "$@" -e true ;;
      *) nc -z -w ${seconds} "$@" ;;
    esac >/dev/null || exit 1
    echo open
    ${read === "nothing" ? sh`:` : sh`timeout ${seconds} nc "$@" || :`}`;
}

/** Whether the kernel's socket table has a listener that 127.0.0.1 reaches. */
function isListening(table: string, port: number): boolean {
  const hex = port.toString(16).toUpperCase().padStart(4, "0");
  const local = new RegExp(`^(0+|(0+FFFF0+)?0100007F):${hex}$`);
  return rowsOf(table).some(([, address = "", , state]) => state === "0A" && local.test(address));
}

export async function lookAtPort(host: Host, probe: PortProbe): Promise<Sighting> {
  const { status, stdout, stderr } = await host.run(connectScript(probe));
  const output = stdout.toString();
  if (output.startsWith("open\n")) return output.slice("open\n".length);
  // Not being able to look must never pass for a closed port.
  if (status === 126 || status === 127) {
    throw new TaskFailure(`Could not try port ${probe.port}`, { rc: status, stderr: stderr.toString() });
  }
  if (status !== NO_CLIENT) return undefined;
  if (probe.read === "nothing" && ["127.0.0.1", "localhost", "0.0.0.0"].includes(probe.address)) {
    return isListening(output, probe.port) ? "" : undefined;
  }
  throw new TaskFailure(
    `Connecting to ${probe.address}:${probe.port} takes bash or nc, and the host has neither`,
    {},
  );
}
