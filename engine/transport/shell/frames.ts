const NOTHING = Buffer.alloc(0);

interface Frame {
  readonly marker: Buffer;
  readonly content: (bytes: Buffer) => void;
  readonly end: (trailer: string) => void;
}

/** Where a tail of `bytes` that could grow into `marker` starts; the length of `bytes` if there is none. */
function partialMarkerAt(bytes: Buffer, marker: Buffer): number {
  for (let at = Math.max(0, bytes.length - marker.length + 1); at < bytes.length; at++) {
    if (bytes[at] === marker[0] && marker.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0)
      return at;
  }
  return bytes.length;
}

/** Cuts a stream into frames: any bytes, a marker, then a trailer up to a line break. The rest is dropped. */
export class FrameReader {
  #frame: Frame | undefined;
  #held: Buffer = NOTHING;

  /** Passes on the next frame's bytes as they arrive, and resolves with its trailer. */
  read(marker: string, content: (bytes: Buffer) => void): Promise<string> {
    this.#held = NOTHING;
    return new Promise((end) => (this.#frame = { marker: Buffer.from(marker), content, end }));
  }

  /** Gives up on the current frame, which then never ends. */
  abandon(): void {
    this.#frame = undefined;
  }

  readonly push = (chunk: Buffer): void => {
    const frame = this.#frame;
    if (!frame) return;
    const bytes = this.#held.length === 0 ? chunk : Buffer.concat([this.#held, chunk]);
    const markerAt = bytes.indexOf(frame.marker);
    const contentEnd = markerAt < 0 ? partialMarkerAt(bytes, frame.marker) : markerAt;
    this.#held = bytes.subarray(contentEnd);
    if (contentEnd > 0) frame.content(bytes.subarray(0, contentEnd));

    const lineEnd = markerAt < 0 ? -1 : bytes.indexOf("\n", markerAt);
    if (lineEnd < 0) return;
    this.#frame = undefined;
    frame.end(bytes.toString("latin1", markerAt + frame.marker.length, lineEnd).trim());
  };
}
