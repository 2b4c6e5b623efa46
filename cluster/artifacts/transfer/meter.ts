const REPORT_EVERY = { share: 0.1, ms: 15_000 };

export const sizeText = (bytes: number): string =>
  bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;

/** Adds up the progress of several downloads. */
export class Meter {
  readonly #files = new Map<string, { held: number; size: number }>();

  /** Without a `size`, the last one given still holds, or else the total is unknown. */
  set(file: string, held: number, size?: number): void {
    this.#files.set(file, { held, size: size ?? this.#files.get(file)?.size ?? NaN });
  }

  #total(of: "held" | "size"): number {
    return [...this.#files.values()].reduce((sum, file) => sum + file[of], 0);
  }

  get isIdle(): boolean {
    return this.#files.size === 0;
  }

  describe(): string {
    const size = this.#total("size");
    return sizeText(this.#total("held")) + (Number.isNaN(size) ? "" : ` of ${sizeText(size)}`);
  }

  /** Reports during `work`, seldom enough for a log. */
  async reporting<Result>(report: (progress: string) => void, work: () => Promise<Result>): Promise<Result> {
    let last = { share: 0, at: Date.now() };
    const timer = setInterval(() => {
      const now = { share: this.#total("held") / this.#total("size") || 0, at: Date.now() };
      if (now.share - last.share < REPORT_EVERY.share && now.at - last.at < REPORT_EVERY.ms) return;
      last = now;
      report(this.describe());
    }, 1000);
    return work().finally(() => clearInterval(timer));
  }
}
