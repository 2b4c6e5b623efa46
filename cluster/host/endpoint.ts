import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { runJob, WITHIN } from "./job.ts";
import { ADMIN_CONF, ENVIRONMENT, KUBELET_CONF, KUBERNETES } from "./paths.ts";
import { LOCAL_API } from "./static-pods.ts";

/** The host's kubeconfigs that use one of these endpoints. A control plane's kubelet may keep its own API server. */
export async function strandedKubeconfigs(host: Host, former: readonly string[]): Promise<string[]> {
  const { stdout } = await host.run(sh`${ENVIRONMENT}
    for file in ${[ADMIN_CONF, `${KUBERNETES}/super-admin.conf`, KUBELET_CONF]}; do
      server=$(sed -n 's|^ *server: https://||p' "$file" 2>/dev/null)
      [ "$file $server" != "${KUBELET_CONF} $(${LOCAL_API} 2>/dev/null)" ] || continue
      for endpoint in ${former}; do [ "$server" != "$endpoint" ] || echo "$file"; done
    done`);
  return stdout.toString().split("\n").filter(Boolean);
}

export const moveToEndpoint = (host: Host, files: readonly string[], endpoint: string): Promise<void> =>
  runJob(host, {
    name: "configure",
    purpose: `move to the endpoint ${endpoint}`,
    script: sh`${WITHIN}
      within 30 kubectl --kubeconfig ${KUBELET_CONF} --server https://${endpoint} --request-timeout 5s get --raw /readyz
      sed -i ${`s|^\\( *server: https://\\).*|\\1${endpoint}|`} ${files}
      ${files.includes(KUBELET_CONF) ? sh`systemctl restart kubelet` : []}`,
  });
