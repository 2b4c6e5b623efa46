import { createHash, X509Certificate } from "node:crypto";

/** A CA's identity, in the form that kubeadm pins. Undefined if `pem` holds no certificate. */
export function caHashOf(pem: string | Buffer): string | undefined {
  try {
    const key = new X509Certificate(pem).publicKey.export({ type: "spki", format: "der" });
    return `sha256:${createHash("sha256").update(key).digest("hex")}`;
  } catch {
    return undefined;
  }
}
