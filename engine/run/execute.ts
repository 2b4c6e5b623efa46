import { KeelsonError } from "../errors.ts";
import type { RunSummary } from "./events.ts";
import { PlayRun } from "./play-run.ts";
import { withAnswers } from "./prompts.ts";
import type { Run } from "./run.ts";
import { runBatches } from "./strategy.ts";

async function runPlays(run: Run): Promise<RunSummary["outcome"]> {
  try {
    for (const play of run.plays) {
      const reason = await runBatches(new PlayRun(run, await withAnswers(play, run)));
      if (reason === undefined) continue;
      run.emit({ type: "run_stopped", message: reason });
      break;
    }
  } catch (error) {
    if (run.signal.aborted) return "interrupted";
    if (!(error instanceof KeelsonError)) throw error;
    run.emit({ type: "run_stopped", message: error.message, position: error.position, hint: error.hint });
    return "failed";
  }
  const losses = new Set(run.lost.values());
  return losses.has("unreachable") ? "unreachable" : losses.has("failed") ? "failed" : "succeeded";
}

/** Runs every play, and closes every connection whatever happens. */
export async function execute(run: Run): Promise<RunSummary> {
  const started = performance.now();
  const outcome = await runPlays(run)
    .finally(() => Promise.all(run.background))
    .finally(() => run.connections.close());
  const summary = {
    outcome: run.signal.aborted && run.background.length > 0 ? "interrupted" : outcome,
    recap: Object.fromEntries(run.recap),
    durationMs: Math.round(performance.now() - started),
  };
  run.emit({ type: "run_finished", ...summary });
  return summary;
}
