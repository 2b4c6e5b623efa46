import { Readable } from "node:stream";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { KeelsonError } from "../../../errors.ts";
import type { Upload } from "../../../transport/host.ts";
import type { Contents } from "../contents.ts";

/** A file if it has contents, a link if it has a target, and otherwise a directory. */
export interface TarMember {
  readonly path: string;
  readonly contents?: Contents;
  readonly linkTarget?: string;
}

const BLOCK_BYTES = 512;
const END = Buffer.alloc(2 * BLOCK_BYTES);
const CHUNK_BYTES = 256 * 1024;

const paddingFor = (size: number) => END.subarray(0, (BLOCK_BYTES - (size % BLOCK_BYTES)) % BLOCK_BYTES);

/** The modes are the widest, for the host's umask to narrow. */
function headerOf({ path, contents, linkTarget: linkpath }: TarMember): Buffer {
  const type = contents ? "File" : linkpath === undefined ? "Directory" : "SymbolicLink";
  const fields = { path, linkpath, size: contents?.size ?? 0, uid: 0, gid: 0, mtime: new Date(0) };
  const block = Buffer.alloc(BLOCK_BYTES);
  const needsPax = new Header({ ...fields, type, mode: contents ? 0o666 : 0o777 }).encode(block);
  return needsPax ? Buffer.concat([new Pax(fields).encode(), block]) : block;
}

/** An archive whose size is known before any file is read. */
export function tarOf(members: readonly TarMember[]): Upload {
  const parts = members.map((member) => ({
    ...member,
    header: headerOf(member),
    size: member.contents?.size ?? 0,
  }));

  async function* chunks(): AsyncGenerator<Buffer> {
    let pending: Buffer[] = [];
    let pendingBytes = 0;
    const flush = () => {
      const chunk = Buffer.concat(pending);
      [pending, pendingBytes] = [[], 0];
      return chunk;
    };
    for (const { path, header, contents, size } of parts) {
      pending.push(header);
      const body = contents?.read();
      let sent = 0;
      if (Buffer.isBuffer(body)) {
        pending.push(body);
        sent = body.length;
      } else if (body) {
        yield flush();
        for await (const chunk of body.open() as AsyncIterable<Buffer>) {
          if ((sent += chunk.length) <= size) yield chunk;
        }
      }
      if (sent !== size) throw new KeelsonError(`${path} changed while it was being copied`);
      pending.push(paddingFor(size));
      if ((pendingBytes += header.length + size) >= CHUNK_BYTES) yield flush();
    }
    pending.push(END);
    yield flush();
  }

  return {
    size: parts.reduce(
      (sum, { header, size }) => sum + header.length + size + paddingFor(size).length,
      END.length,
    ),
    open: () => Readable.from(chunks(), { objectMode: false }),
  };
}
