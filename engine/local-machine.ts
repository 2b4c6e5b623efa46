// oxlint-disable-next-line no-restricted-imports -- A confined run is refused before it spawns.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { readable, refuseIfConfined } from "./confinement.ts";
import { KeelsonError, messageOf } from "./errors.ts";
import * as fs from "./files.ts";
import { readText } from "./yaml/read.ts";

/**
 * All that lookups, functions and inventory scripts can reach of the machine that Keelson runs on.
 * An implementation may refuse any call by throwing a KeelsonError.
 */
export interface LocalMachine {
  environment(name: string): string | undefined;
  home(): string;
  /** The output of a program that has to succeed. `title` names it in the error if it does not. */
  run(title: string, program: string, args: readonly string[], folder?: string): ProgramOutput;
  /** Undefined if nothing is there. */
  stat(path: string, options?: { readonly follow: boolean }): fs.Stats | undefined;
  /** The path must exist. */
  realPath(path: string): string;
  namesIn(folder: string): string[];
  readText(path: string): string;
  /** Writes a file that only its owner can read. Without `replace`, one that exists is kept. */
  writeSecret(path: string, text: string, options: { readonly replace: boolean }): void;
}

export interface ProgramOutput {
  readonly stdout: string;
  readonly stderr: string;
}

const MAX_OUTPUT_MIB = 256;
const MAX_PROGRAM_SECONDS = 300;

function explained<Result>(action: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw new KeelsonError(`Cannot ${action}: ${messageOf(cause)}`, { cause });
  }
}

/** Runs programs for at most `seconds` each, since nothing else can happen meanwhile. */
export function programRunner(seconds: number): LocalMachine["run"] {
  const limits = {
    maxBuffer: MAX_OUTPUT_MIB * 2 ** 20,
    timeout: seconds * 1000,
    killSignal: "SIGKILL",
  } as const;
  const failures: Partial<Record<string, string>> = {
    ENOENT: "could not start: its interpreter or its folder does not exist",
    ENOBUFS: `wrote more than ${MAX_OUTPUT_MIB} MiB`,
    ETIMEDOUT: `did not finish in ${seconds} s`,
  };
  return (title, program, args, cwd) => {
    refuseIfConfined(`start a program: ${title}`);
    const { error, status, signal, stdout, stderr } = explained(`run ${title}`, () =>
      spawnSync(program, args, { cwd, encoding: "utf8", ...limits }),
    );
    if (error) {
      const known = failures[(error as NodeJS.ErrnoException).code ?? ""];
      throw new KeelsonError(`${title} ${known ?? `could not start: ${error.message}`}`, { cause: error });
    }
    if (status === 0) return { stdout, stderr };
    const ending = signal ? `was ended by ${signal}` : `exited with status ${status}`;
    throw new KeelsonError([`${title} ${ending}`, stderr.trim()].filter(Boolean).join(": "));
  };
}

/** No reader sees half a file, and of two runs that create one at once, the first wins. */
function writeSecret(path: string, text: string, replace: boolean): void {
  const draft = `${path}.${randomUUID()}`;
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(draft, text, { mode: 0o600, flush: fs.canFlush });
    if (replace) fs.renameSync(draft, fs.realpathSync(path));
    else fs.linkSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** This machine, with all that our user and any confinement allow. */
export const thisMachine: LocalMachine = {
  environment(name) {
    refuseIfConfined(`read the environment variable ${name}`);
    return Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  },
  home: homedir,
  run: programRunner(MAX_PROGRAM_SECONDS),
  stat(path, { follow } = { follow: true }) {
    readable(path);
    try {
      return (follow ? fs.statSync : fs.lstatSync)(path, { throwIfNoEntry: false });
    } catch {
      return undefined;
    }
  },
  realPath: (path) => explained(`resolve ${path}`, () => fs.realpathSync(path)),
  namesIn: (folder) => explained(`list ${folder}`, () => fs.readdirSync(folder)),
  readText,
  writeSecret: (path, text, { replace }) =>
    explained(`write ${path}`, () => writeSecret(path, text, replace)),
};

export const withHome = (machine: LocalMachine, path: string): string =>
  path.replace(/^~(?=\/|$)/, () => machine.home());
