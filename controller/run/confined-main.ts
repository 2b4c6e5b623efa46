// The process of one confined run. confined.ts starts it, and its bundle is dist/confined-run.js.
import { confine } from "../../engine/confinement.ts";
import { KeelsonError } from "../../engine/errors.ts";
import type { Assignment } from "./confined.ts";
import { perform } from "./perform.ts";

const stop = new AbortController();

async function run({ request, project, capabilities, podUid }: Assignment): Promise<void> {
  confine(capabilities);
  const report = await perform(request, project, {
    signal: stop.signal,
    podUid,
    onReport: (progress) => process.send?.(progress),
  });
  process.send?.(report, () => process.exit());
}

process.on("message", (message: Assignment | "stop") => {
  if (message === "stop") stop.abort(new KeelsonError("Interrupted"));
  else void run(message);
});
