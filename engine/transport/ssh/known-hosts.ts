// The known_hosts format, as sshd(8) describes it.
import { createHash, createHmac, randomBytes } from "node:crypto";
import { matchesPatterns } from "./patterns.ts";

export interface HostKey {
  readonly type: string;
  readonly blob: Buffer;
}

export interface KnownHost extends HostKey {
  readonly marker: string | undefined;
  readonly file: string;
  readonly line: number | undefined;
  readonly matches: (name: string) => boolean;
}

/** The field at `index` among those that follow their own length, as in SSH's wire format. */
export function fieldOf(bytes: Buffer, index: number): Buffer {
  const end = 4 + bytes.readUInt32BE(0);
  return index === 0 ? bytes.subarray(4, end) : fieldOf(bytes.subarray(end), index - 1);
}

/** A key in SSH's wire format begins with the name of its type. */
export const hostKeyOf = (blob: Buffer): HostKey => ({
  type: fieldOf(blob, 0).toString(),
  blob,
});

export const fingerprintOf = ({ type, blob }: HostKey) =>
  `${type} SHA256:${createHash("sha256").update(blob).digest("base64").replace(/=+$/, "")}`;

export const isShortRsa = ({ type, blob }: HostKey, leastBits: number) =>
  type === "ssh-rsa" && BigInt(`0x${fieldOf(blob, 2).toString("hex")}`).toString(2).length < leastBits;

/** The name under which a host is recorded. */
export const recordedName = (host: string, port: number) =>
  (port === 22 ? host : `[${host}]:${port}`).toLowerCase();

const hash = (name: string, salt: Buffer) => createHmac("sha1", salt).update(name).digest("base64");

function matcherOf(hosts: string): KnownHost["matches"] {
  if (hosts.startsWith("|1|")) {
    const [salt = "", digest] = hosts.slice(3).split("|");
    const saltBytes = Buffer.from(salt, "base64");
    return (name) => hash(name, saltBytes) === digest;
  }
  const patterns = hosts.toLowerCase().split(",");
  if (!/[*?!]/.test(hosts)) return (name) => patterns.includes(name);
  return (name) => matchesPatterns(patterns, name);
}

/** Lines that hold no key are passed over, as OpenSSH does. */
export function parseKnownHosts(text: string, file: string): KnownHost[] {
  return text.split("\n").flatMap((line, index) => {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]?.startsWith("@") ? fields.shift() : undefined;
    const [hosts, type, key] = fields;
    if (!hosts || hosts.startsWith("#") || !type || !key) return [];
    const blob = Buffer.from(key, "base64");
    return [{ marker, type, blob, file, line: index + 1, matches: matcherOf(hosts) }];
  });
}

export function knownHostsLine(name: string, { type, blob }: HostKey, isHashed: boolean): string {
  const salt = randomBytes(20);
  return `${isHashed ? `|1|${salt.toString("base64")}|${hash(name, salt)}` : name} ${type} ${blob.toString("base64")}\n`;
}
