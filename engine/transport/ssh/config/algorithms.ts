import { matchesPatterns } from "../patterns.ts";
import type { Options } from "./options.ts";

const SIGNATURES = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
] as const;

/** ssh2's defaults without SHA-1, by the option that narrows them. */
export const ALGORITHMS = {
  KexAlgorithms: [
    "mlkem768x25519-sha256",
    "curve25519-sha256@libssh.org",
    "curve25519-sha256",
    "ecdh-sha2-nistp256",
    "ecdh-sha2-nistp384",
    "ecdh-sha2-nistp521",
    "diffie-hellman-group-exchange-sha256",
    "diffie-hellman-group14-sha256",
    "diffie-hellman-group15-sha512",
    "diffie-hellman-group16-sha512",
    "diffie-hellman-group17-sha512",
    "diffie-hellman-group18-sha512",
  ],
  Ciphers: [
    "aes128-gcm@openssh.com",
    "aes256-gcm@openssh.com",
    "aes128-ctr",
    "aes192-ctr",
    "aes256-ctr",
    "chacha20-poly1305@openssh.com",
  ],
  MACs: ["hmac-sha2-256-etm@openssh.com", "hmac-sha2-512-etm@openssh.com", "hmac-sha2-256", "hmac-sha2-512"],
  HostKeyAlgorithms: SIGNATURES,
  PubkeyAcceptedAlgorithms: SIGNATURES,
} as const;

export type AllowedAlgorithms = {
  readonly [Name in keyof typeof ALGORITHMS]: readonly (typeof ALGORITHMS)[Name][number][];
};

/** Those of ours that the options allow. What they add is for the system's `ssh`, should a host insist on it. */
export function allowedAlgorithms(options: Options): AllowedAlgorithms {
  function allowed<Name extends keyof typeof ALGORITHMS>(name: Name) {
    const ours: readonly (typeof ALGORITHMS)[Name][number][] = ALGORITHMS[name];
    const list = options.text(name);
    if (list === undefined || /^[+^]/.test(list)) return ours;
    const patterns = list.replace(/^-/, "").split(",");
    return ours.filter((algorithm) => matchesPatterns(patterns, algorithm) !== list.startsWith("-"));
  }
  return {
    KexAlgorithms: allowed("KexAlgorithms"),
    Ciphers: allowed("Ciphers"),
    MACs: allowed("MACs"),
    HostKeyAlgorithms: allowed("HostKeyAlgorithms"),
    PubkeyAcceptedAlgorithms: allowed("PubkeyAcceptedAlgorithms"),
  };
}

export const keyTypeOf = (signature: string) => (signature.startsWith("rsa-") ? "ssh-rsa" : signature);
