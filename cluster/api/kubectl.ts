import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { ADMIN_CONF, ENVIRONMENT, RUNTIME } from "../host/paths.ts";

/** Runs kubectl as the administrator on a control-plane host. `input` goes to it as JSON, on stdin. */
export async function kubectl(host: Host, purpose: string, args: readonly string[], input?: object) {
  const script = sh`${ENVIRONMENT}
    [ -e ${ADMIN_CONF} ] || { echo "The control-plane host has no cluster:" ${ADMIN_CONF} "is missing" >&2; exit 1; }
    kubectl --kubeconfig ${ADMIN_CONF} --cache-dir ${RUNTIME}/kubectl --request-timeout 20s ${args}`;
  return (await runOrFail(host, purpose, script, { stdin: input && JSON.stringify(input) })).toString();
}

/** One GET. Unlike `kubectl get KIND`, it needs no discovery and writes no cache. */
export const getRaw = async <Reply>(host: Host, purpose: string, path: string): Promise<Reply> =>
  JSON.parse(await kubectl(host, purpose, ["get", "--raw", path])) as Reply;
