// The format of fstab(5), whose escapes the kernel's tables of mounts share.
import { withoutTrailingSlash } from "../files/paths.ts";

const FIELDS = ["src", "path", "fstype", "opts", "dump", "passno"] as const;

export type Entry = Readonly<Record<(typeof FIELDS)[number], string>>;

export const unescapeField = (field: string): string =>
  field.replaceAll(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));

const escapeField = (field: string) =>
  field.replaceAll(
    /^#|[ \t\n\v\f\r\\]/g,
    (unsafe) => `\\${unsafe.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );

const formatEntry = (entry: Entry) => FIELDS.map((field) => escapeField(entry[field])).join(" ");

export function parseEntry(line: string): Entry | undefined {
  const fields = line.match(/[^ \t\r]+/g) ?? [];
  const commentAt = fields.findIndex((field, index) => field.startsWith("#") && (index === 0 || index > 3));
  const [src, path, fstype, opts = "defaults", dump = "0", passno = "0"] = fields
    .slice(0, commentAt < 0 ? undefined : commentAt)
    .map(unescapeField);
  if (src === undefined || path === undefined || fstype === undefined) return undefined;
  return { src, path: withoutTrailingSlash(path), fstype, opts, dump, passno };
}

/** Names an entry. Swap areas all have the same path, so their source tells them apart. */
export interface Place {
  readonly path: string;
  readonly src?: string;
}

export function entryAt(line: string, { path, src }: Place): Entry | undefined {
  const entry = parseEntry(line);
  if (entry?.path !== path) return undefined;
  return entry.fstype === "swap" && src !== undefined && src !== entry.src ? undefined : entry;
}

export function withEntry(lines: readonly string[], wanted: Entry): string[] {
  const wantedLine = formatEntry(wanted);
  if (!lines.some((line) => entryAt(line, wanted))) return [...lines, wantedLine];
  return lines.map((line) => {
    const entry = entryAt(line, wanted);
    return entry && formatEntry(entry) !== wantedLine ? wantedLine : line;
  });
}

export const withoutEntry = (lines: readonly string[], place: Place): string[] =>
  lines.filter((line) => !entryAt(line, place));
