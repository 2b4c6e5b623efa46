import { InvalidArgumentError, Option, type Command } from "commander";
import { parseWholeNumber } from "../../engine/transport/target.ts";

export interface ControllerFlags {
  readonly leaseSeconds: number;
  readonly address?: string;
  readonly port: number;
  readonly maxRuns: number;
  readonly runMemory: number;
  readonly bundleFolder?: readonly string[];
  readonly cacheFolder?: string;
  readonly image?: string;
  readonly maxJobs: number;
  readonly jobPod?: string;
  readonly logLevel: string;
}

const between = (least: number, most: number) => (text: string) => {
  const number = parseWholeNumber(text, least, most);
  if (number === undefined) throw new InvalidArgumentError(`It must be a number from ${least} to ${most}.`);
  return number;
};

const repeated = (value: string, earlier: readonly string[] = []) => [...earlier, value];

export const defineControllerFlags = (command: Command): Command =>
  command
    .description("Reconcile Keelson's resources, in a cluster or from KUBECONFIG")
    .option("--lease-seconds <seconds>", "how long a standby waits for a dead leader", between(2, 3600), 15)
    .option(
      "--address <address>",
      "where /healthz, /readyz and /metrics listen (default: all in a pod, else 127.0.0.1)",
    )
    .option("--port <port>", "their port; 0 picks a free one", between(0, 65_535), 8080)
    .option("--max-runs <count>", "how many confined Playbooks run at once", between(1, 1000), 10)
    .option("--run-memory <MiB>", "the memory that each may use", between(128, 1_048_576), 512)
    .option(
      "--bundle-folder <folder>",
      "a folder that they may take bundles from; repeat it for more",
      repeated,
    )
    .option("--cache-folder <folder>", "where their downloads are kept (default: ~/.cache/keelson)")
    .option("--image <name>", "the image for Playbooks that run as Jobs")
    .option("--max-jobs <count>", "how many of those run at once", between(1, 10_000), 100)
    .option("--job-pod <file>", "YAML to merge into the spec of their pods")
    .addOption(
      new Option("--log-level <level>", "the least that is logged")
        .choices(["debug", "info", "warn", "error"])
        .default("info"),
    );
