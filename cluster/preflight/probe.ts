import type { TaskContext } from "../../engine/modules/module.ts";
import { sh } from "../../engine/transport/script.ts";
import { podsOn, whereaboutsOf } from "../api/drain.ts";
import { kubectlScript } from "../api/kubectl.ts";
import { readBackup } from "../backup/read.ts";
import { textAt } from "../config/overrides.ts";
import { anyHost } from "../host/any-host.ts";
import { ENVIRONMENT, KUBELET_CONF } from "../host/paths.ts";
import { render, type Rendering } from "../host/render.ts";

/** The further questions that operations ask once they have the survey. None changes a host. */
export const probeOf = (task: TaskContext) => ({
  ...whereaboutsOf(task),
  hasLimit: task.variables.get("ansible_limit") !== undefined,
  /** Set if the run's own files and home go when it ends, as under the controller. */
  scratchFolder: textAt(task.variables.get("keelson_scratch_folder")),
  podsOn: (via: readonly string[], nodeName: string) => podsOn(anyHost(task, via), nodeName),
  render: (host: string, rendering: Rendering) => render(task.hostNamed(host), rendering),
  readBackup: (path: string) => readBackup(path, task.signal),

  async kubeletAnswers(via: readonly string[], nodeName: string): Promise<boolean> {
    const script = kubectlScript(["get", "--raw", `/api/v1/nodes/${nodeName}/proxy/healthz`]);
    return (await anyHost(task, via).run(script)).status === 0;
  },

  /** Whether the cluster that this host's kubelet belongs to is up. Any reply from its API counts. */
  async clusterAnswers(host: string): Promise<boolean> {
    const script = sh`${ENVIRONMENT}
      kubectl --kubeconfig ${KUBELET_CONF} --request-timeout 5s get --raw /version`;
    const { status, stderr } = await task.hostNamed(host).run(script);
    return status === 0 || /Error from server|must be logged in/.test(stderr.toString());
  },

  /** Whether some machine answers ARP for an address. A lookup is all that `use` causes. */
  async isAddressTaken(host: string, address: string, device: string): Promise<boolean> {
    const script = sh`${ENVIRONMENT}
      ip neigh flush to ${address} dev ${device}
      ip neigh replace ${address} dev ${device} nud none use
      sleep 0.3
      ip neigh show ${address} dev ${device} | grep -q REACHABLE`;
    return (await task.hostNamed(host).run(script)).status === 0;
  },
});

export type Probe = ReturnType<typeof probeOf>;
