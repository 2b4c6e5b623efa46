// The lines of an authorized_keys file, as sshd(8) reads them.
import { KeelsonError } from "../../errors.ts";
import { replaceLines } from "../system/lines.ts";

export interface PublicKey {
  readonly options: string;
  readonly type: string;
  /** In base64. It alone identifies the key. */
  readonly blob: string;
  readonly comment: string;
}

const QUOTED = String.raw`"(?:\\"|\\(?!")|[^"\\])*"`;
const OPTIONS = String.raw`(?!#)(?:[^ \t"\\]|\\"|\\(?!")|${QUOTED})+`;
const TYPE = String.raw`(?:ssh|ecdsa|sk|rsa|webauthn)-[\w@.-]+`;
const KEY_LINE = new RegExp(
  String.raw`^(?:(${OPTIONS})[ \t]+)??(${TYPE})[ \t]+([A-Za-z\d+/]+=*)(?:[ \t]+(.*))?$`,
  "s",
);

/** sshd refuses the whole line for an option that it cannot read. */
const OPTION = String.raw`[A-Za-z][\w-]*(?:=${QUOTED})?`;
const OPTION_LIST = new RegExp(`^${OPTION}(?:,${OPTION})*$`);

export function parseKey(line: string): PublicKey | undefined {
  const [, options = "", type, blob, comment = ""] = KEY_LINE.exec(line.trim()) ?? [];
  return type && blob ? { options, type, blob, comment } : undefined;
}

const formatKey = ({ options, type, blob, comment }: PublicKey) =>
  [options, type, blob, comment].filter(Boolean).join(" ");

export function checkOptions(options: string): void {
  if (options === "" || OPTION_LIST.test(options)) return;
  throw new KeelsonError(`${JSON.stringify(options)} is not a list of options that sshd can read`, {
    hint: 'Put commas between them, and each value in double quotes: no-pty,from="10.0.0.0/8".',
  });
}

/** A blob begins with a length of four bytes and the key's type, which shows most slips in pasting. */
const namesItsType = ({ blob }: PublicKey) => {
  const bytes = Buffer.from(blob, "base64");
  return blob.length % 4 === 0 && bytes.length > 4 && bytes.readUInt32BE() < bytes.length - 4;
};

/** One key a line. An error gives the line's number but not its text, which may be a private key. */
export function parseKeys(text: string, source: string): PublicKey[] {
  return text.split(/\r\n|[\r\n]/).flatMap((line, index) => {
    if (/^\s*(#|$)/.test(line)) return [];
    const key = parseKey(line);
    if (key && namesItsType(key) && !line.includes("\0")) return [key];
    throw new KeelsonError(`Line ${index + 1} of ${source} is not an SSH public key`);
  });
}

const sortedOptions = (options: string) =>
  options
    .match(new RegExp(`(?:${QUOTED}|[^,])+`, "g"))
    ?.sort()
    .join(",") ?? "";

const normalized = (key: PublicKey) => formatKey({ ...key, options: sortedOptions(key.options) });

const isAmong = (keys: readonly PublicKey[]) => {
  const blobs = new Set<string | undefined>(keys.map(({ blob }) => blob));
  return (line: string) => blobs.has(parseKey(line)?.blob);
};

export function withoutKeys(lines: readonly string[], keys: readonly PublicKey[]): string[] {
  return replaceLines(lines, isAmong(keys), []);
}

/** Each key once, since a second line for it could lift the first one's restrictions. */
export function withKeys(lines: readonly string[], keys: readonly PublicKey[], exclusive: boolean): string[] {
  const pending = new Map(keys.map((key) => [key.blob, key]));
  const isWanted = isAmong(keys);
  const kept = lines.flatMap((line) => {
    const key = parseKey(line);
    const wanted = key && pending.get(key.blob);
    if (!wanted) return isWanted(line) || (exclusive && !/^\s*(#|$)/.test(line)) ? [] : [line];
    pending.delete(key.blob);
    return [normalized(key) === normalized(wanted) ? line : formatKey(wanted)];
  });
  return [...kept, ...Array.from(pending.values(), formatKey)];
}
