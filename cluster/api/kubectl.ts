import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { TRY_ANOTHER } from "../host/any-host.ts";
import { ADMIN_CONF, ENVIRONMENT } from "../host/paths.ts";
import { LOCAL_KUBECTL } from "../host/static-pods.ts";

export const APPLY = ["apply", "--server-side", "--force-conflicts", "--field-manager=keelson", "-f", "-"];

/** kubectl as the administrator, on a control-plane host. */
export const kubectlScript = (args: readonly string[]) => sh`${ENVIRONMENT}
  [ -e ${ADMIN_CONF} ] || { echo "The control-plane host has no cluster:" ${ADMIN_CONF} "is missing" >&2; exit ${TRY_ANOTHER}; }
  ${LOCAL_KUBECTL} --request-timeout 20s ${args} && exit
  ${LOCAL_KUBECTL} --request-timeout 5s get --raw /readyz >/dev/null 2>&1 || exit ${TRY_ANOTHER}
  exit 1`;

/** `input` goes to kubectl as JSON, on stdin. */
export async function kubectl(host: Host, purpose: string, args: readonly string[], input?: object) {
  const options = { stdin: input && JSON.stringify(input) };
  return (await runOrFail(host, purpose, kubectlScript(args), options)).toString();
}

/** One GET. Unlike `kubectl get KIND`, it needs no discovery and writes no cache. */
export const getRaw = async <Reply>(host: Host, purpose: string, path: string): Promise<Reply> =>
  JSON.parse(await kubectl(host, purpose, ["get", "--raw", path])) as Reply;

export async function list<Item>(host: Host, what: string, path: string, query: Record<string, string> = {}) {
  const url = `${path}?${new URLSearchParams(query).toString()}`;
  return (await getRaw<{ items: Item[] }>(host, `list ${what}`, url)).items;
}

/** A JSON merge patch of the object that `target` names, such as ["node", "node1"]. */
export async function patch(host: Host, purpose: string, target: readonly string[], changes: object) {
  await kubectl(host, purpose, ["patch", ...target, "--type=merge", "--patch-file=/dev/stdin"], changes);
}
