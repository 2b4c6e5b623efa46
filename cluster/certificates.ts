import { createHash, X509Certificate } from "node:crypto";
import { isIP } from "node:net";

function read(certificate: string | Buffer): X509Certificate | undefined {
  try {
    return new X509Certificate(certificate);
  } catch {
    return undefined;
  }
}

/** A CA's identity, in the form that kubeadm pins. Undefined if `pem` holds no certificate. */
export function caHashOf(pem: string | Buffer): string | undefined {
  const key = read(pem)?.publicKey.export({ type: "spki", format: "der" });
  return key && `sha256:${createHash("sha256").update(key).digest("hex")}`;
}

export function expiryOf(certificate: Buffer): string | undefined {
  const validTo = read(certificate)?.validTo;
  return validTo && new Date(validTo).toISOString();
}

/** Those of `names` that a server's certificate does not list. */
export function namesLacking(pem: string, names: readonly string[]): string[] {
  const certificate = read(pem);
  const listed = certificate?.subjectAltName?.split(", ") ?? [];
  return names.filter((name) => !(isIP(name) ? certificate?.checkIP(name) : listed.includes(`DNS:${name}`)));
}
