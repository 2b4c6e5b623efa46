import type { ParsedKey } from "ssh2";
import { messageOf } from "../../../errors.ts";
import { cached } from "../cached.ts";
import { fieldOf } from "../known-hosts.ts";
import type { Surroundings } from "../surroundings.ts";

/** The library is slow to load, so it is handed in by whoever first needs it. */
export type Ssh2 = typeof import("ssh2");

export type KeyFile =
  | { readonly kind: "missing" }
  | { readonly kind: "unreadable"; readonly reason: string }
  | { readonly kind: "private" | "public"; readonly key: ParsedKey }
  | { readonly kind: "locked"; readonly key: ParsedKey | undefined; readonly unlock: Unlock }
  /** Security keys, certificates, and formats such as PKCS#8. */
  | { readonly kind: "foreign" };

type Unlock = (passphrase: string) => ParsedKey | Error;

const MAGIC = "openssh-key-v1\0";

/** OpenSSH's format leaves the public half unencrypted, after three fields and a count. */
function publicHalfOf(text: string): Buffer | undefined {
  const bytes = Buffer.from(text.replace(/-----.*/g, ""), "base64");
  if (bytes.toString("latin1", 0, MAGIC.length) !== MAGIC) return undefined;
  const fields = bytes.subarray(MAGIC.length);
  const start = [0, 1, 2].reduce((length, index) => length + 4 + fieldOf(fields, index).length, 4);
  return fieldOf(fields.subarray(start), 0);
}

export function readKeyFile(ssh2: Ssh2, { read }: Surroundings, path: string): KeyFile {
  // Keys in OpenSSH's format come back as a list.
  const parse = (data: string | Buffer, passphrase?: string) =>
    [ssh2.utils.parseKey(data, passphrase)].flat()[0] ?? new Error("it holds no key");
  try {
    const text = read(path)?.trim();
    if (text === undefined) return { kind: "missing" };
    // ssh2 would take a certificate for a plain public key.
    if (/^\S+@openssh\.com /.test(text)) return { kind: "foreign" };
    const key = parse(text);
    if (!(key instanceof Error)) return { kind: key.isPrivateKey() ? "private" : "public", key };
    if (!/passphrase/i.test(key.message)) {
      const isKey = /^-----BEGIN .*PRIVATE KEY-----/.test(text);
      return isKey ? { kind: "foreign" } : { kind: "unreadable", reason: key.message };
    }
    const half = publicHalfOf(text) ?? read(`${path}.pub`);
    const known = half === undefined ? undefined : parse(half);
    if (known instanceof Error) return { kind: "foreign" };
    return { kind: "locked", key: known, unlock: cached((passphrase) => parse(text, passphrase)) };
  } catch (error) {
    return { kind: "unreadable", reason: messageOf(error) };
  }
}
