import { resolve } from "node:path";
import { defaultCacheFolder } from "../../cluster/local-files.ts";
import { runController, type ControllerOptions } from "../../controller/controller.ts";
import { explain } from "../../controller/hold.ts";
import { runRequestIn } from "../../controller/playbook/runner.ts";
import { Api } from "../../controller/runtime/api.ts";
import { openLog } from "../../controller/runtime/log.ts";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { isMap } from "../../engine/values.ts";
import { readYaml } from "../../engine/yaml/parse.ts";
import { isFolder } from "../../engine/yaml/read.ts";
import { EXIT } from "../exit-codes.ts";
import type { ControllerFlags } from "./flags.ts";

/** The first signal ends the work in good order, and the second does not wait for that. */
function stopOnSignals(): AbortSignal {
  const stopper = new AbortController();
  const stop = () => (stopper.signal.aborted ? process.exit(EXIT.interrupted) : stopper.abort());
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  return stopper.signal;
}

function ownPod(): ControllerOptions["pod"] {
  const { POD_NAMESPACE: namespace, POD_NAME: name, POD_UID: uid, NODE_NAME: nodeName } = process.env;
  return namespace && name && uid && nodeName ? { namespace, name, uid, nodeName } : undefined;
}

function podSpecIn(file: string) {
  const { value } = readYaml(resolve(file));
  if (isMap(value)) return value;
  throw new KeelsonError(`--job-pod ${file} has to hold a map, as a pod's spec does`);
}

function bundleFolder(path: string): string {
  if (isFolder(path)) return resolve(path);
  throw new KeelsonError(`--bundle-folder ${path} is not a folder`);
}

async function exitCodeOf(work: () => Promise<number>): Promise<number> {
  try {
    return await work();
  } catch (error) {
    process.stderr.write(`${error instanceof KeelsonError ? explain(error) : messageOf(error)}\n`);
    return EXIT.error;
  }
}

/** `keelson controller`. */
export const controllerCommand = (flags: ControllerFlags): Promise<number> =>
  exitCodeOf(async () => {
    const pod = ownPod();
    await runController({
      leaseSeconds: flags.leaseSeconds,
      address: flags.address ?? (process.env.KUBERNETES_SERVICE_HOST ? undefined : "127.0.0.1"),
      port: flags.port,
      limits: { Confined: flags.maxRuns, Job: flags.maxJobs },
      confinement: {
        bundleFolders: (flags.bundleFolder ?? []).map(bundleFolder),
        cacheFolder: resolve(flags.cacheFolder ?? defaultCacheFolder()),
        memoryMiB: flags.runMemory,
      },
      jobs: { image: flags.image, podSpec: flags.jobPod === undefined ? undefined : podSpecIn(flags.jobPod) },
      pod,
      log: openLog(flags.logLevel),
      signal: stopOnSignals(),
    });
    return EXIT.succeeded;
  });

/** `keelson runner`, which is what a Job's pod runs. */
export const runnerCommand = (secret: string): Promise<number> =>
  exitCodeOf(async () => {
    const onOutput = (text: string) => void process.stdout.write(text);
    const options = { podUid: ownPod()?.uid, signal: stopOnSignals(), onOutput };
    return (await runRequestIn(Api.fromEnvironment(), secret, options)) ? EXIT.succeeded : EXIT.failed;
  });
