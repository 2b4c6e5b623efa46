import type { RunEvent } from "../../engine/run/events.ts";
import { plainLines } from "../../engine/output/plain.ts";

export interface Display {
  show(event: RunEvent): void;
  /** Leaves the terminal to `work`, such as a question, until it ends. */
  pausing<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** Writes what `format` makes of each event. Text is gathered for a moment, since each write is a system call. */
function streaming(format: (event: RunEvent) => string): Display {
  let pending = "";
  const flush = () => {
    if (pending !== "") process.stdout.write(pending);
    pending = "";
  };
  process.on("exit", flush);
  return {
    show(event) {
      if (pending === "") setImmediate(flush);
      pending += format(event);
      if (pending.length > 65_536) flush();
    },
    pausing(work) {
      flush();
      return work();
    },
  };
}

export async function openDisplay(
  format: "live" | "plain" | "json" | undefined,
  verbosity: number,
): Promise<Display> {
  const onTerminal = process.stdout.isTTY && process.env["TERM"] !== "dumb";
  switch (format ?? (onTerminal ? "live" : "plain")) {
    case "json":
      return streaming((event) => `${JSON.stringify({ time: new Date(), ...event })}\n`);
    case "plain":
      return streaming(plainLines(verbosity));
    case "live":
      return new (await import("./live.ts")).LiveDisplay(verbosity);
  }
}
