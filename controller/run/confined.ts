// Runs a Playbook in a child process that has only the capabilities that we hand it.
import { mkdir } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import {
  builtinPlaybooksFolder,
  builtinRolesFolder,
  programsFolder,
  versionsFolder,
} from "../../cluster/folders.ts";
import { realPathOf, type Capabilities } from "../../engine/confinement.ts";
import type { Result } from "../resources/playbook.ts";
import { INTERRUPTED } from "./ending.ts";
import { trimFolder, type RunFolder } from "./folder.ts";
import type { Project } from "./project.ts";
import {
  PROTOCOL_FORMAT,
  WAY_OUT,
  type Confinement,
  type RunHooks,
  type RunReport,
  type RunRequest,
} from "./protocol.ts";
import { supervise, type Exit } from "./supervise.ts";
import { withProject } from "./with-project.ts";

const GRACE_MS = 3000;
/** Room for the downloads of one run, for two architectures. */
const FOLDER_MIB = 2048;
const CACHE_MIB = 4096;
/** `reboot` makes sure that it is not about to restart this machine. */
const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const OUT_OF_MEMORY = /out of memory|allocation failed|bad_alloc/i;

/** The first message to the child. The only other is "stop". */
export interface Assignment {
  readonly request: RunRequest;
  readonly project: Project;
  readonly capabilities: Capabilities;
  readonly podUid: string | undefined;
}

const capabilitiesOf = ({ project, home, ssh }: RunFolder, allowed: Confinement): Capabilities => ({
  readable: [builtinPlaybooksFolder, builtinRolesFolder, versionsFolder].map(realPathOf),
  writable: [project, home],
  sshFolder: ssh,
  bundleFolders: allowed.bundleFolders.map(realPathOf),
  cacheFolder: realPathOf(allowed.cacheFolder),
  wayOut: WAY_OUT,
});

/** Node's permission model, as a second wall behind the engine's own checks. */
function permissionFlags({ readable, bundleFolders, cacheFolder }: Capabilities, root: string): string[] {
  const knows = (flag: string) => process.allowedNodeEnvironmentFlags.has(flag);
  const libraries = createRequire(import.meta.url)
    .resolve("ssh2")
    .replace(/(?<=\/node_modules)\/.*/, "");
  const writes = [root, cacheFolder];
  const reads = [...writes, ...readable, ...bundleFolders, programsFolder, libraries];
  const packaged = ["package.json", "node_modules"].map((name) => join(dirname(programsFolder), name));
  return [
    knows("--permission") ? "--permission" : "--experimental-permission",
    ...["--allow-net"].filter(knows),
    ...[...new Set([...reads, ...packaged, BOOT_ID])].map((path) => `--allow-fs-read=${path}`),
    ...writes.map((path) => `--allow-fs-write=${path}`),
  ];
}

function reasonForDeath({ status, signal, stderr, exceeded }: Exit, memoryMiB: number): string {
  if (exceeded === "folder") return `The run wrote more than its limit of ${FOLDER_MIB} MiB. ${WAY_OUT}`;
  if (exceeded === "memory" || OUT_OF_MEMORY.test(stderr))
    return `The run ran out of memory, at its limit of ${memoryMiB} MiB. ${WAY_OUT}`;
  // Its stderr is left out: only it knew all the secrets to mask there.
  const code = /\bERR_[A-Z_]+|MODULE_NOT_FOUND/.exec(stderr)?.[0];
  return `The run's process ended unexpectedly, with ${signal ?? `status ${status}`}${code ? ` (${code})` : ""}`;
}

async function runChild(assignment: Assignment, memoryMiB: number, hooks: RunHooks): Promise<RunReport> {
  const { folder } = assignment.project;
  const { child, kill, ended } = supervise(
    [
      process.execPath,
      "--no-warnings",
      `--max-old-space-size=${memoryMiB}`,
      ...permissionFlags(assignment.capabilities, folder.root),
      join(programsFolder, "confined-run.js"),
    ],
    { cwd: folder.project, env: { HOME: folder.home }, stdio: ["ignore", "ignore", "pipe", "ipc"] },
    folder.root,
    { memoryMiB, folderMiB: FOLDER_MIB },
  );
  let last: RunReport = { format: PROTOCOL_FORMAT, statistics: {}, log: "", pinnedKeys: "", reached: {} };
  child.on("message", (report: RunReport) => {
    last = report;
    if (!report.result) hooks.onReport(report);
  });
  // If it cannot be told, it has died, and `ended` says how.
  const tell = (message: Assignment | "stop") => child.connected && child.send(message, () => {});
  let force: NodeJS.Timeout | undefined;
  const stop = () => {
    tell("stop");
    force = setTimeout(kill, GRACE_MS);
  };
  tell(assignment);
  if (hooks.signal.aborted) stop();
  else hooks.signal.addEventListener("abort", stop);
  const exit = await ended.finally(() => {
    clearTimeout(force);
    hooks.signal.removeEventListener("abort", stop);
  });
  if (last.result) return last;

  const { currentTask: _, ...report } = last;
  const message = force && !exit.exceeded ? INTERRUPTED.message : reasonForDeath(exit, memoryMiB);
  const result: Result = { reason: "Interrupted", message };
  return { ...report, result };
}

export function runConfined(
  request: RunRequest,
  confinement: Confinement,
  hooks: RunHooks,
): Promise<RunReport> {
  return withProject(request, hooks, true, async (project) => {
    await mkdir(confinement.cacheFolder, { recursive: true });
    await trimFolder(confinement.cacheFolder, CACHE_MIB);
    const capabilities = capabilitiesOf(project.folder, confinement);
    return runChild({ request, project, capabilities, podUid: hooks.podUid }, confinement.memoryMiB, hooks);
  });
}
