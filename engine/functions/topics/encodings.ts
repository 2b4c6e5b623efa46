import { createHash, getHashes } from "node:crypto";
import { didYouMean, KeelsonError } from "../../errors.ts";
import { entriesOf, isList, isMap, toText } from "../../values.ts";
import { filter } from "../definition.ts";
import { any, choice, flag, text } from "../parameters.ts";

const ENCODING = choice("encoding", ["utf-8", "utf8", "utf-16-le", "utf-16le", "ascii", "latin1"], "utf-8");
const ANSIBLE_UUID_NAMESPACE = "361E6D51-FAEC-444A-9079-341386DA8E2E";

const bufferEncoding = (name: string) => name.replace(/^utf-16-?le$/, "utf16le") as BufferEncoding;

function digest(text: string, algorithm: string): string {
  const name = algorithm.replace("_", "-");
  if (!getHashes().includes(name)) {
    throw new KeelsonError(`Unknown hash '${algorithm}'`, { hint: didYouMean(name, getHashes()) });
  }
  return createHash(name).update(text).digest("hex");
}

const hasher = (name: string, algorithm: string, result: string, ...aliases: string[]) =>
  filter({
    name,
    aliases,
    summary: `A text's ${algorithm.toUpperCase()} digest, in hexadecimal.`,
    example: [`'abc' | ${name}`, result],
    parameters: [text("text")],
    run: (text) => digest(text, algorithm),
  });

const percentEncode = (text: string): string =>
  encodeURIComponent(Buffer.from(text).toString()).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );

export const ENCODINGS = [
  filter({
    name: "b64encode",
    summary: "Text in base64.",
    example: ["'key' | b64encode", "a2V5"],
    parameters: [text("text"), ENCODING, flag("urlsafe", false)],
    run(text, encoding, urlSafe) {
      const bytes = Buffer.from(text, bufferEncoding(encoding));
      if (bytes.toString(bufferEncoding(encoding)) !== text)
        throw new KeelsonError(`The text is not valid ${encoding}`);
      const encoded = bytes.toString("base64");
      return urlSafe ? encoded.replaceAll("+", "-").replaceAll("/", "_") : encoded;
    },
  }),
  filter({
    name: "b64decode",
    summary: "The text that base64 stands for; binary data is an error.",
    example: ["'a2V5' | b64decode", "key"],
    parameters: [text("text"), ENCODING, flag("urlsafe", false)],
    run(text, encoding) {
      if (/[^\w+/=\s-]/.test(text)) throw new KeelsonError("The text is not base64");
      const bytes = Buffer.from(text, "base64");
      const decoded = bytes.toString(bufferEncoding(encoding));
      if (!bytes.equals(Buffer.from(decoded, bufferEncoding(encoding)))) {
        throw new KeelsonError(`The decoded data is not ${encoding} text`, {
          hint: "Move binary files with the fetch and copy modules.",
        });
      }
      return decoded;
    },
  }),
  filter({
    name: "hash",
    summary: "A text's digest in hexadecimal, by an algorithm such as sha256.",
    example: ["('abc' | hash('sha256'))[:8]", "ba7816bf"],
    parameters: [text("text"), text("hashtype", "sha1")],
    run: digest,
  }),
  hasher("sha1", "sha1", "a9993e364706816aba3e25717850c26c9cd0d89d", "checksum"),
  hasher("md5", "md5", "900150983cd24fb0d6963f7d28e17f72"),
  filter({
    name: "to_uuid",
    summary: "The version 5 UUID of a text, in Ansible's namespace or another.",
    example: ["'node1' | to_uuid | length", 36],
    parameters: [text("text"), text("namespace", ANSIBLE_UUID_NAMESPACE)],
    run(text, namespace) {
      const hex = namespace.replaceAll("-", "");
      if (!/^[\da-f]{32}$/i.test(hex)) throw new KeelsonError(`The namespace '${namespace}' is not a UUID`);
      const bytes = createHash("sha1").update(hex, "hex").update(text).digest();
      bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
      bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
      return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    },
  }),
  filter({
    name: "urlencode",
    summary: "Text escaped for a URL's path, or a map or list of pairs as a query.",
    example: ["{'q': 'a b'} | urlencode", "q=a+b"],
    parameters: [any("value")],
    run(value) {
      if (!isMap(value) && !isList(value)) return percentEncode(toText(value)).replaceAll("%2F", "/");
      const fields = (isMap(value) ? entriesOf(value) : value).map((pair) => {
        if (!isList(pair) || pair.length !== 2)
          throw new KeelsonError("'urlencode' needs pairs of a key and a value");
        return pair.map((part) => percentEncode(toText(part))).join("=");
      });
      return fields.join("&").replaceAll("%20", "+");
    },
  }),
  filter({
    name: "urldecode",
    summary: "The text that a URL's escapes stand for.",
    example: ["'a%2Fb+c' | urldecode", "a/b c"],
    parameters: [text("text")],
    run: (text) => new URLSearchParams(`text=${text.replaceAll("&", "%26")}`).get("text"),
  }),
];
