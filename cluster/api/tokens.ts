import { createHash, randomInt } from "node:crypto";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import { KeelsonError } from "../../engine/errors.ts";
import { caHashOf } from "../certificates.ts";
import { CA_CERTIFICATE } from "../host/paths.ts";
import { kubectl, list } from "./kubectl.ts";

const SECRETS = "/api/v1/namespaces/kube-system/secrets";
const LABEL = "keelson.dev/joins";
const LIFETIME_SECONDS = 15 * 60;

const randomText = (length: number) => Array.from({ length }, () => randomInt(36).toString(36)).join("");

/** A Node's name can be too long for a label. */
const labelOf = (nodeName: string) => createHash("sha256").update(nodeName).digest("hex").slice(0, 32);

/** Makes a token for one join. It reaches the API on stdin, which `kubeadm token create` does not allow. */
export async function createToken(host: Host, nodeName: string, mask: (secret: string) => void) {
  const [id, secret] = [randomText(6), randomText(16)];
  mask(secret);
  // The expiry is by the control plane's clock, which is the one that judges it.
  const facts = (
    await runOrFail(host, "read the cluster's CA", sh`date +%s; cat ${CA_CERTIFICATE}`)
  ).toString();
  const caHash = caHashOf(facts);
  if (!caHash) throw new KeelsonError(`The control plane's ${CA_CERTIFICATE} holds no certificate`);
  await kubectl(host, "create a join token", ["create", "--raw", SECRETS, "-f", "-"], {
    apiVersion: "v1",
    kind: "Secret",
    type: "bootstrap.kubernetes.io/token",
    metadata: { name: `bootstrap-token-${id}`, labels: { [LABEL]: labelOf(nodeName) } },
    stringData: {
      description: `Joins ${nodeName}`,
      "token-id": id,
      "token-secret": secret,
      expiration: new Date((parseInt(facts) + LIFETIME_SECONDS) * 1000).toISOString(),
      "usage-bootstrap-authentication": "true",
      "usage-bootstrap-signing": "true",
      "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
    },
  });
  return { token: `${id}.${secret}`, caHash };
}

/** Revokes one token, or every token that any run made for a Node. */
export async function revokeTokens(host: Host, which: { token: string } | { nodeName: string }) {
  const path =
    "token" in which
      ? `${SECRETS}?fieldSelector=metadata.name%3Dbootstrap-token-${which.token.slice(0, 6)}`
      : `${SECRETS}?labelSelector=${encodeURIComponent(`${LABEL}=${labelOf(which.nodeName)}`)}`;
  await kubectl(host, "revoke the join token", ["delete", "--raw", path]);
}

export async function nodesWithTokens(host: Host): Promise<(nodeName: string) => boolean> {
  type Secret = { metadata: { labels: Record<string, string> } };
  const items = await list<Secret>(host, "the join tokens", SECRETS, { labelSelector: LABEL });
  const labels = new Set(items.map(({ metadata }) => metadata.labels[LABEL]));
  return (nodeName) => labels.has(labelOf(nodeName));
}
