import type { Readable, Writable } from "node:stream";
import { KeelsonError } from "../../errors.ts";
import type { Upload } from "../host.ts";

export const CAPTURE_LIMIT_MIB = 256;

/** Where one of a script's outputs goes. */
export interface Sink {
  readonly write: (bytes: Buffer) => void;
  /** Detaches the sink, and returns whatever it kept. */
  finish(): Buffer;
}

export function capture(name: string, fail: (error: Error) => void): Sink {
  const chunks: Buffer[] = [];
  let size = 0;
  return {
    write(bytes) {
      size += bytes.length;
      if (size <= CAPTURE_LIMIT_MIB * 2 ** 20) return void chunks.push(bytes);
      chunks.length = 0;
      const message = `The command was stopped after writing more than ${CAPTURE_LIMIT_MIB} MiB to ${name}`;
      fail(new KeelsonError(message, { hint: "Send the output to a file on the host." }));
    },
    finish: () => Buffer.concat(chunks),
  };
}

/** Passes output on to `destination`, and holds `source` back while that is full. */
export function forward(source: Readable, destination: Writable, fail: (error: Error) => void): Sink {
  const resume = () => void source.resume();
  const closed = () => fail(destination.errored ?? new KeelsonError("The output's destination was closed"));
  destination.on("drain", resume).on("error", fail).on("close", closed);
  return {
    write(bytes) {
      if (!destination.writable) closed();
      else if (!destination.write(bytes)) source.pause();
    },
    finish() {
      destination.off("drain", resume).off("error", fail).off("close", closed);
      resume();
      return Buffer.alloc(0);
    },
  };
}

/** Sends an upload. The last chunk waits for the source's end, so one of the wrong size never arrives whole. */
export async function send(upload: Upload, destination: Writable, isWanted: () => boolean): Promise<void> {
  const wrongSize = (actual: string) =>
    new KeelsonError(`Expected ${upload.size} bytes to send, but found ${actual}`, {
      hint: "The file may have changed while it was being read.",
    });
  let size = 0;
  let last: Buffer | undefined;
  for await (const chunk of upload.open() as AsyncIterable<Buffer | string>) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    size += bytes.length;
    if (!isWanted()) return;
    if (size > upload.size) throw wrongSize("more");
    if (size === upload.size) last ??= bytes;
    else if (!destination.write(bytes)) await drained(destination);
  }
  if (size < upload.size) throw wrongSize(String(size));
  if (last && isWanted()) destination.write(last);
}

const drained = (stream: Writable) =>
  new Promise<void>((resolve) => {
    const done = () => {
      stream.off("drain", done).off("close", done);
      resolve();
    };
    stream.on("drain", done).on("close", done);
  });
