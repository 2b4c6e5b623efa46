import { defineModule, TaskFailure } from "../../engine/modules/module.ts";
import type { Host } from "../../engine/transport/host.ts";
import type { ValueMap } from "../../engine/values.ts";
import { getNode } from "../api/cluster.ts";
import { patch } from "../api/kubectl.ts";
import { isReady } from "../api/nodes.ts";
import { createToken, revokeTokens } from "../api/tokens.ts";
import { serialize, withCredentials } from "../config/kubeadm.ts";
import { runKubeadm, runKubeadmUpgrade } from "../host/kubeadm.ts";
import { readSharedFiles } from "../host/shared-files.ts";
import { abandonJoin, resetHost } from "../host/teardown.ts";
import { anyHost } from "../host/any-host.ts";
import { DOCUMENTS, NODE, TEXTS } from "./arguments.ts";

const ARGS = {
  documents: DOCUMENTS,
  identity: { type: "string", description: "Recorded until kubeadm succeeds, for a rerun to compare." },
} as const;

export const kubeadmInit = defineModule({
  name: "kubeadm_init",
  summary: "Runs or resumes `kubeadm init`, detached. It refuses a host that already has a cluster.",
  args: ARGS,
  required: ["documents", "identity"],
  plan: ({ documents, identity }, { host }) => ({
    change: {
      apply: () =>
        runKubeadm(host, { operation: "init", identity, config: serialize(documents as ValueMap[]) }),
    },
  }),
});

/** kubeadm will not take over a Node that looks Ready, as a wiped host's does for another minute. */
async function markGone(api: Host, name: string) {
  const node = await getNode(api, name);
  if (!node || !isReady(node)) return;
  const conditions = [
    { type: "Ready", status: "Unknown", reason: "Rejoining", message: "The host is joining afresh." },
  ];
  await patch(api, `mark the Node ${name} as gone`, ["node", name, "--subresource=status"], {
    status: { conditions },
  });
}

export const kubeadmJoin = defineModule({
  name: "kubeadm_join",
  summary: "Runs `kubeadm join`, detached, with a token that lives only for this join.",
  args: {
    ...ARGS,
    node: NODE,
  },
  required: ["documents", "identity", "node"],
  plan({ documents, identity, node }, task) {
    async function apply() {
      const api = anyHost(task, node.via);
      const sharedFiles = node.control_plane ? await readSharedFiles(api) : [];
      await markGone(api, node.name);
      const { token, caHash } = await createToken(api, node.name, (secret) => task.mask(secret));
      const config = serialize(withCredentials(documents as ValueMap[], token, caHash));
      try {
        await runKubeadm(task.host, { operation: "join", identity, config, sharedFiles });
      } catch (error) {
        // After a lost link or Ctrl-C, kubeadm goes on and still needs the token. The next run revokes it.
        if (error instanceof TaskFailure) await revokeTokens(api, { token });
        throw error;
      }
      await revokeTokens(api, { nodeName: node.name });
    }
    return { change: { apply } };
  },
});

export const kubeadmUpgrade = defineModule({
  name: "kubeadm_upgrade",
  summary: "Runs `kubeadm upgrade`, detached, with the host's patches.",
  args: {
    step: { type: "string", enum: ["apply", "node"], description: "`apply` is for the first control plane." },
    version: { type: "string", description: "The version to reach." },
    ignored_checks: { ...TEXTS, default: [], description: "Checks of kubeadm's to ignore." },
  },
  required: ["step", "version"],
  plan: ({ step, version, ignored_checks }, { host }) => ({
    change: { apply: () => runKubeadmUpgrade(host, { step, version, ignoredChecks: ignored_checks }) },
  }),
});

export const kubeadmReset = defineModule({
  name: "kubeadm_reset",
  summary: "Runs `kubeadm reset`, detached, and removes what it leaves. It does not touch etcd's membership.",
  args: {
    keep: {
      type: "string",
      enum: ["nothing", "software", "configuration"],
      default: "nothing",
      description: "`configuration` keeps all that add_node prepared, for another attempt to join.",
    },
  },
  plan: ({ keep }, { host }) => ({
    change: {
      apply: () =>
        keep === "configuration" ? abandonJoin(host) : resetHost(host, { keepSoftware: keep === "software" }),
    },
  }),
});
