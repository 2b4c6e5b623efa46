// Text that keeps bytes which are not UTF-8, each as one lone surrogate, as Python's surrogateescape does.
import { isUtf8 } from "node:buffer";

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

const escapeBytes = (bytes: Buffer) =>
  String.fromCharCode(...Array.from(bytes, (byte) => ESCAPE_BASE + byte));

export function decodeLossless(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(SEQUENCE, (sequence) => {
    const part = Buffer.from(sequence, "latin1");
    return isUtf8(part) ? part.toString() : escapeBytes(part);
  });
}

/** Runs of true text, between the bytes that were not. */
export const splitEscapedBytes = (text: string): (string | number)[] =>
  text.split(ESCAPED_BYTE).map((part, index) => (index % 2 ? part.charCodeAt(0) - ESCAPE_BASE : part));

export const encodeLossless = (text: string): Buffer =>
  Buffer.concat(splitEscapedBytes(text).map((part) => Buffer.from(typeof part === "number" ? [part] : part)));
