import { KeelsonError } from "../../engine/errors.ts";
import { Masker } from "../../engine/run/masker.ts";
import { entriesOf, isList, isMap, type Value } from "../../engine/values.ts";
import { parseYaml } from "../../engine/yaml/parse.ts";
import type { Credentials, RunRequest } from "./protocol.ts";

/** Masking each `1` or `no` that a secret file or a number happens to hold would spoil the whole log. */
const LEAST_INCIDENTAL_LENGTH = 4;
const isTelling = (text: string) => text.length >= LEAST_INCIDENTAL_LENGTH;

/** `echo` and editors add a line break, which no password has. */
export const passwordIn = (text: string | undefined): string | undefined =>
  text?.replace(/[\r\n]+$/, "") || undefined;

/** OpenSSH reads a key only with plain line breaks, including a last one. */
export const asLines = (text: string): string => `${text.trim().replaceAll("\r\n", "\n")}\n`;

function textsIn(value: Value): string[] {
  if (isList(value)) return value.flatMap(textsIn);
  if (isMap(value)) return entriesOf(value).flatMap(([, field]) => textsIn(field));
  if (typeof value === "number") return [String(value)].filter(isTelling);
  return typeof value === "string" ? [value] : [];
}

/** A playbook that loads a file's variables shows them without the rest of their lines. */
function valuesInFile(text: string): string[] {
  const assigned = Array.from(text.matchAll(/^[\w .-]+=[ \t]*(["']?)(.*)\1/gm), ([, , value = ""]) => value);
  try {
    return [...assigned, ...textsIn(parseYaml(text, "").value)];
  } catch (error) {
    if (error instanceof KeelsonError) return assigned;
    throw error;
  }
}

const secretsIn = (credentials: Credentials) =>
  ["ssh-privatekey", "password", "become-password"].flatMap((key) => credentials[key] ?? []);

/** A masker that knows every secret of the request. */
export function maskerFor({ credentials, hostCredentials, git, data, files }: RunRequest): Masker {
  const secretFiles = files.filter(({ secret }) => secret).map(({ content }) => content);
  const fileTexts = secretFiles.map((content) => new TextDecoder().decode(Buffer.from(content, "base64")));
  const texts = [
    ...[credentials, ...Object.values(hostCredentials), git?.credentials ?? {}].flatMap(secretsIn),
    ...data.flatMap(({ values, secret }) => (secret ? textsIn(values) : [])),
    ...fileTexts,
    ...fileTexts.flatMap(valuesInFile).filter(isTelling),
  ];
  // slurp reports a file in base64.
  const encoded = [
    ...secretFiles,
    ...texts.filter(isTelling).map((text) => Buffer.from(text).toString("base64")),
  ];
  const masker = new Masker();
  masker.addAll([...texts.map((text) => text.trim()), ...encoded]);
  return masker;
}
