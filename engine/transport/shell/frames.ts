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
  #frames: Frame[] = [];
  #held: Buffer = NOTHING;

  /**
   * Passes on a frame's bytes as they arrive, and resolves with its trailer. One chunk can hold several frames,
   * so ask for all that may come before causing the first.
   */
  read(marker: string, content: (bytes: Buffer) => void): Promise<string> {
    return new Promise((end) => this.#frames.push({ marker: Buffer.from(marker), content, end }));
  }

  /** Gives up on the frames that were asked for, which then never end. */
  abandon(): void {
    this.#frames = [];
    this.#held = NOTHING;
  }

  readonly push = (chunk: Buffer): void => {
    const [frame] = this.#frames;
    if (!frame) return;
    const bytes = this.#held.length === 0 ? chunk : Buffer.concat([this.#held, chunk]);
    const markerAt = bytes.indexOf(frame.marker);
    const contentEnd = markerAt < 0 ? partialMarkerAt(bytes, frame.marker) : markerAt;
    this.#held = bytes.subarray(contentEnd);
    if (contentEnd > 0) frame.content(bytes.subarray(0, contentEnd));

    const lineEnd = markerAt < 0 ? -1 : bytes.indexOf("\n", markerAt);
    if (lineEnd < 0) return;
    this.#frames.shift();
    this.#held = NOTHING;
    frame.end(bytes.toString("latin1", markerAt + frame.marker.length, lineEnd).trim());
    this.push(bytes.subarray(lineEnd + 1));
  };
}
