import { join } from "node:path";
import { builtinPlaybooksFolder } from "../../cluster/index.ts";
import type { StatusReport } from "../../cluster/operations/status.ts";
import { execute } from "../../engine/run/execute.ts";
import { EXIT } from "../exit-codes.ts";
import type { Display } from "../output/display.ts";
import { detailsOf } from "../../engine/output/report.ts";
import { joinLines, printable } from "../../engine/output/text.ts";
import { withRun } from "../run/command.ts";
import type { StatusFlags } from "./flags.ts";
import { statusTable } from "./table.ts";

/** `keelson status`. Returns the exit code, which is 0 only for a healthy cluster. */
export function statusCommand(flags: StatusFlags): Promise<number> {
  let report: StatusReport | undefined;
  const display: Display = {
    show(event) {
      if (event.type === "warning") process.stderr.write(`${printable(event.message)}\n`);
      if (event.type !== "task_finished") return;
      if (event.status === "failed") process.stderr.write(joinLines(detailsOf(event, 0)));
      else if (event.task.action === "kube_preflight") report ??= event.result.report as StatusReport;
    },
    pausing: (work) => work(),
  };
  return withRun([join(builtinPlaybooksFolder, "status.yml")], flags, display, async (run) => {
    const { outcome } = await execute(run);
    if (!report) return outcome === "succeeded" ? EXIT.error : EXIT[outcome];
    process.stdout.write(
      flags.output === "json" ? `${JSON.stringify(report, null, 2)}\n` : statusTable(report),
    );
    return report.healthy ? EXIT.succeeded : EXIT.unhealthy;
  });
}
