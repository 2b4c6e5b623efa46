const MAX_BYTES = 256 * 1024;
const HEAD_BYTES = 64 * 1024;
const NOTE_BYTES = 100;
const TAIL_BYTES = MAX_BYTES - HEAD_BYTES - NOTE_BYTES;

const isInsideCharacter = (byte = 0) => byte >> 6 === 2;

/** Text that keeps its beginning and its end, in at most 256 KiB. */
export class BoundedLog {
  #chunks: Buffer[] = [];
  #held = 0;
  #total = 0;

  add(text: string): void {
    const bytes = Buffer.from(text);
    this.#chunks.push(bytes);
    this.#held += bytes.length;
    this.#total += bytes.length;
    if (this.#held <= 2 * MAX_BYTES) return;
    const all = Buffer.concat(this.#chunks);
    this.#chunks = [Buffer.concat([all.subarray(0, HEAD_BYTES + 1), all.subarray(-TAIL_BYTES)])];
    this.#held = HEAD_BYTES + 1 + TAIL_BYTES;
  }

  text(): string {
    const all = Buffer.concat(this.#chunks);
    if (this.#total <= MAX_BYTES) return all.toString();
    let [end, start] = [HEAD_BYTES, all.length - TAIL_BYTES];
    while (isInsideCharacter(all[end])) end--;
    while (isInsideCharacter(all[start])) start++;
    const omitted = this.#total - end - (all.length - start);
    return `${all.toString("utf8", 0, end)}\n... ${omitted} bytes are left out ...\n${all.toString("utf8", start)}`;
  }
}
