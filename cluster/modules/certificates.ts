import { defineModule } from "../../engine/modules/module.ts";
import type { ValueMap } from "../../engine/values.ts";
import {
  installKubeletCertificate,
  issueKubeletCertificate,
  reissueApiCertificate,
  renewCertificates,
} from "../host/certificates.ts";
import { anyHost } from "../host/any-host.ts";
import { DOCUMENTS, NODE } from "./arguments.ts";

export const kubeadmCerts = defineModule({
  name: "kubeadm_certs",
  summary:
    "Renews a control plane's certificates and restarts it, or gives its API server a certificate with new names.",
  args: {
    action: { type: "string", enum: ["renew", "reissue"], description: "Which of the two." },
    documents: DOCUMENTS,
  },
  required: ["action", "documents"],
  plan: ({ action, documents }, { host }) => ({
    change: {
      apply: () =>
        (action === "renew" ? renewCertificates : reissueApiCertificate)(host, documents as ValueMap[]),
    },
  }),
});

export const kubeletCertificate = defineModule({
  name: "kubelet_certificate",
  summary: "Gives kubelet a client certificate from a control plane's CA, in place of one that has expired.",
  args: { node: NODE, configuration: { type: "object", description: "kubeadm's ClusterConfiguration." } },
  required: ["node", "configuration"],
  plan({ node, configuration }, task) {
    async function apply() {
      const pem = await issueKubeletCertificate(
        anyHost(task, node.via),
        node.name,
        configuration as ValueMap,
      );
      await installKubeletCertificate(task.host, pem);
    }
    return { change: { apply } };
  },
});
