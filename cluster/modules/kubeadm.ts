import { defineModule, TaskFailure } from "../../engine/modules/module.ts";
import type { ValueMap } from "../../engine/values.ts";
import { createToken, revokeTokens } from "../api/tokens.ts";
import { runKubeadm } from "../host/kubeadm.ts";

const ARGS = {
  documents: { type: "array", items: { type: "object" }, description: "kubeadm's configuration." },
  identity: { type: "string", description: "Recorded until kubeadm succeeds, for a rerun to compare." },
} as const;

export const kubeadmInit = defineModule({
  name: "kubeadm_init",
  summary: "Runs or resumes `kubeadm init`, detached. It refuses a host that already has a cluster.",
  args: ARGS,
  required: ["documents", "identity"],
  plan: ({ documents, identity }, { host }) => ({
    change: {
      async apply() {
        const { serialize } = await import("../config/kubeadm.ts");
        await runKubeadm(host, { operation: "init", identity, config: serialize(documents as ValueMap[]) });
      },
    },
  }),
});

export const kubeadmJoin = defineModule({
  name: "kubeadm_join",
  summary: "Runs `kubeadm join`, detached, with a token that lives only for this join.",
  args: {
    ...ARGS,
    name: { type: "string", description: "The Node's name." },
    coordinator: { type: "string", description: "The control-plane host that issues the token." },
  },
  required: ["documents", "identity", "name", "coordinator"],
  plan({ documents, identity, name, coordinator }, task) {
    async function apply() {
      const { serialize, withCredentials } = await import("../config/kubeadm.ts");
      const controlPlane = task.hostNamed(coordinator);
      const { token, caHash } = await createToken(controlPlane, name, (secret) => task.mask(secret));
      const config = serialize(withCredentials(documents as ValueMap[], token, caHash));
      try {
        await runKubeadm(task.host, { operation: "join", identity, config });
      } catch (error) {
        // After a lost link or Ctrl-C, kubeadm goes on and still needs the token. The next run revokes it.
        if (error instanceof TaskFailure) await revokeTokens(controlPlane, { token });
        throw error;
      }
      await revokeTokens(controlPlane, { nodeName: name });
    }
    return { change: { apply } };
  },
});
