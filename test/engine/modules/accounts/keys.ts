import { createHash } from "node:crypto";

/** A well-formed public key, different for each seed. */
export function publicKey(seed) {
  const point = createHash("sha256").update(String(seed)).digest();
  return `ssh-ed25519 ${Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), point]).toString("base64")}`;
}
