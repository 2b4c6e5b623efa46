import logUpdate from "log-update";
import { BundleError, makeBundle } from "../../cluster/artifacts/bundling/make.ts";
import { verifyBundle, type Summary } from "../../cluster/artifacts/bundling/verify.ts";
import { Meter, sizeText } from "../../cluster/artifacts/transfer/meter.ts";
import { KeelsonError } from "../../engine/errors.ts";
import { EXIT } from "../exit-codes.ts";
import { describeProblem } from "../../engine/output/problem.ts";
import { joinLines, oneLine } from "../../engine/output/text.ts";
import { bundleOptions } from "./arguments.ts";
import type { BundleFlags } from "./flags.ts";

const REDRAW_MS = 200;

const print = (line: string) => void process.stdout.write(`${oneLine(line)}\n`);

const described = ({ kubernetes, architectures, files, images, bytes }: Summary) =>
  `Kubernetes ${kubernetes} for ${architectures.join(" and ")}: ${files} files, ${images} images, ${sizeText(bytes)}`;

/** On a terminal, one live line stays below the others. In a pipe, progress is an occasional line. */
function withProgress(meter: Meter, work: (report: (line: string) => void) => Promise<Summary>) {
  if (!process.stdout.isTTY) {
    return meter.reporting(
      (progress) => print(`downloaded ${progress}`),
      () => work(print),
    );
  }
  const timer = setInterval(
    () => logUpdate(meter.isIdle ? "checking" : `downloaded ${meter.describe()}`),
    REDRAW_MS,
  );
  return work((line) => logUpdate.persist(oneLine(line))).finally(() => {
    clearInterval(timer);
    logUpdate.clear();
    logUpdate.done();
  });
}

async function make(folder: string, flags: BundleFlags): Promise<number> {
  const options = { ...bundleOptions(flags), meter: new Meter() };
  const summary = await withProgress(options.meter, (report) => makeBundle(folder, { ...options, report }));
  print(`${folder} holds ${described(summary)}`);
  return EXIT.succeeded;
}

async function verify(folder: string): Promise<number> {
  const { summary, faults } = await verifyBundle(folder);
  if (faults.length === 0) {
    print(`${folder} is intact. It holds ${described(summary)}`);
    return EXIT.succeeded;
  }
  process.stdout.write(joinLines(faults.map(oneLine)));
  throw new KeelsonError(`${folder} is damaged or unfinished`, {
    hint: "Copy it again, or run keelson bundle on it where downloads work.",
  });
}

/** `keelson bundle`. It can be killed at any moment, so signals are left to do that. */
export async function bundleCommand(folder: string, flags: BundleFlags): Promise<number> {
  try {
    return await (flags.verify ? verify(folder) : make(folder, flags));
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    const problems = [...(error instanceof BundleError ? error.failures : []), error];
    process.stderr.write([...new Set(problems.map(describeProblem))].join(""));
    return EXIT.error;
  }
}
