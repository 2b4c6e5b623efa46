// The known_hosts format, as sshd(8) describes it.
import { createHash, createHmac, randomBytes } from "node:crypto";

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

/** A key in SSH's wire format begins with the name of its type. */
export const hostKeyOf = (blob: Buffer): HostKey => ({
  type: blob.toString("latin1", 4, 4 + blob.readUInt32BE(0)),
  blob,
});

export const fingerprintOf = ({ type, blob }: HostKey) =>
  `${type} SHA256:${createHash("sha256").update(blob).digest("base64").replace(/=+$/, "")}`;

/** The name under which a host is recorded. */
export const recordedName = (host: string, port: number) =>
  (port === 22 ? host : `[${host}]:${port}`).toLowerCase();

const hash = (name: string, salt: Buffer) => createHmac("sha1", salt).update(name).digest("base64");

/** Only the latest `*` is ever retried, so no pattern takes long. */
function matchesWildcards(pattern: string, name: string): boolean {
  let [inPattern, inName, star, starEnd] = [0, 0, -1, 0];
  while (inName < name.length) {
    if (pattern[inPattern] === "*") [star, starEnd] = [inPattern++, inName];
    else if (pattern[inPattern] === "?" || pattern[inPattern] === name[inName]) {
      inPattern += 1;
      inName += 1;
    } else if (star < 0) return false;
    else [inPattern, inName] = [star + 1, ++starEnd];
  }
  return /^\**$/.test(pattern.slice(inPattern));
}

function matcherOf(hosts: string): KnownHost["matches"] {
  if (hosts.startsWith("|1|")) {
    const [salt = "", digest] = hosts.slice(3).split("|");
    const saltBytes = Buffer.from(salt, "base64");
    return (name) => hash(name, saltBytes) === digest;
  }
  const patterns = hosts.toLowerCase().split(",");
  if (!/[*?!]/.test(hosts)) return (name) => patterns.includes(name);
  return (name) =>
    patterns.some((pattern) => matchesWildcards(pattern, name)) &&
    !patterns.some((pattern) => pattern.startsWith("!") && matchesWildcards(pattern.slice(1), name));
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
