import { createHash } from "node:crypto";
import { parse } from "yaml";
import { KeelsonError } from "../../engine/errors.ts";
import { isList, type Value } from "../../engine/values.ts";
import { caHashOf, expiryOf } from "../certificates.ts";
import { toYaml } from "./kubeadm.ts";
import { textAt, valueAt } from "./overrides.ts";

const CA = "certificate-authority-data";

/** What is not YAML is simply not a kubeconfig. */
function read(text: string): Value {
  try {
    return parse(text, { logLevel: "error" }) as Value;
  } catch {
    return null;
  }
}

function entries(config: Value, list: string): readonly Value[] {
  const value = valueAt(config, list);
  return isList(value) ? value : [];
}

const hashOfData = (base64 = "") => caHashOf(Buffer.from(base64, "base64"));

/** The checksum lets a later run tell its own file from one that the user has edited. */
const header = (body: string) =>
  `# keelson format=1 sha256=${createHash("sha256").update(body).digest("hex")}\n`;

/**
 * The operator's copy of a host's admin.conf. Only the server, the inline CA and inline credentials are taken,
 * because an `exec` or a file path from a host would run or read as the operator.
 */
export function operatorKubeconfig(adminConf: string, name: string) {
  const config = read(adminConf);
  const named = (list: string, wanted: string | undefined) =>
    entries(config, list).find((entry) => textAt(entry, "name") === wanted);
  const context = valueAt(named("contexts", textAt(config, "current-context")), "context");
  const cluster = valueAt(named("clusters", textAt(context, "cluster")), "cluster");
  const user = valueAt(named("users", textAt(context, "user")), "user");

  const [server, ca] = [textAt(cluster, "server"), textAt(cluster, CA)];
  const [certificate, key] = [textAt(user, "client-certificate-data"), textAt(user, "client-key-data")];
  const caHash = hashOfData(ca);
  if (!server?.startsWith("https://") || !caHash || !certificate || !key) {
    throw new KeelsonError("The host's admin.conf lacks an https server, an inline CA or inline credentials");
  }
  const admin = `${name}-admin`;
  const body = toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, [CA]: ca } }],
    users: [{ name: admin, user: { "client-certificate-data": certificate, "client-key-data": key } }],
    contexts: [{ name, context: { cluster: name, user: admin } }],
    "current-context": name,
  });
  return {
    text: header(body) + body,
    caHash,
    key,
    server,
    expires: expiryOf(Buffer.from(certificate, "base64")),
  };
}

/**
 * Whose file this is: `ours` is empty or just as Keelson wrote it for this cluster, `users` reaches this cluster
 * but has been edited, and `foreign` is anything else. A cluster that does not exist yet has no `caHash`.
 */
export function ownerOf(existing: string, caHash: string | undefined): "ours" | "users" | "foreign" {
  if (existing.trim() === "") return "ours";
  const hashes = entries(read(existing), "clusters").map((entry) => hashOfData(textAt(entry, "cluster", CA)));
  if (caHash === undefined || !hashes.includes(caHash)) return "foreign";
  const body = existing.slice(existing.indexOf("\n") + 1);
  return existing === header(body) + body ? "ours" : "users";
}
