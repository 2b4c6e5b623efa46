import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { messageOf, UnreachableError } from "../../errors.ts";
import type { RunOptions, RunResult, Upload } from "../host.ts";
import type { Script } from "../script.ts";
import { within } from "../waiting.ts";
import { launch, type Account, type Launched } from "./launch.ts";
import { INLINE_LIMIT, PREAMBLE, readyMarker, requestSource, SHELL_PROGRAM } from "./protocol.ts";
import { Stopper } from "./stopper.ts";
import { capture, forward, send } from "./streams.ts";

/** After this long, process numbers may have gone full circle, and the shell's word that it is alone is void. */
const ALONE_TRUSTED_MS = 2000;

function inputOf(stdin: RunOptions["stdin"]): Buffer | Upload | undefined {
  const input = typeof stdin === "string" ? Buffer.from(stdin) : stdin;
  if (!Buffer.isBuffer(input) || input.length <= INLINE_LIMIT) return input;
  return { size: input.length, open: () => Readable.from(input) };
}

/** One long-lived `sh`, which runs one script at a time until it is lost, interrupted or no longer alone. */
export class Shell {
  readonly #account: Account;
  readonly #process: Launched;
  readonly #guard: Stopper | undefined;
  #isOpen = true;
  #lostBy: Error | undefined;
  /** Set while a script runs. */
  #interrupt: ((reason: unknown) => void) | undefined;
  /** Set while a script runs and none of its input is still to be sent. */
  #mayPrompt = false;
  #isPromptDue = false;

  static async open(account: Account, options: { readonly spare: boolean }): Promise<Shell> {
    const shell = await launch(account, SHELL_PROGRAM, options);
    shell.link.stdin.write(PREAMBLE);
    try {
      return new Shell(
        account,
        shell,
        account.transport.isLocal ? await Stopper.arm(account, shell) : undefined,
      );
    } catch (error) {
      shell.link.close();
      throw error;
    }
  }

  private constructor(account: Account, process: Launched, guard: Stopper | undefined) {
    this.#account = account;
    this.#process = process;
    this.#guard = guard;
    void process.link.ended.then((lost) =>
      this.lose(lost ?? new UnreachableError(`The shell on ${account.hostName} was killed`)),
    );
    const { stdout, stderr, needsPrompting } = process.link;
    if (needsPrompting) for (const output of [stdout, stderr]) output.on("data", () => this.#promptSoon());
  }

  /** Follows part of an answer with an empty line, which the shell skips once the script has ended. */
  #promptSoon(): void {
    if (this.#isPromptDue) return;
    this.#isPromptDue = true;
    setImmediate(() => {
      this.#isPromptDue = false;
      if (this.#mayPrompt) this.#process.link.stdin.write("\n");
    });
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  async run(script: Script, options: RunOptions): Promise<RunResult> {
    const { signal } = options;
    signal?.throwIfAborted();
    if (this.#lostBy) throw this.#lostBy;
    const marker = randomUUID();
    const input = inputOf(options.stdin);
    const [inline, upload] = Buffer.isBuffer(input) ? [input, undefined] : [undefined, input];
    const source = requestSource(marker, script, inline ?? upload?.size, options);

    const { link, stdout, stderr } = this.#process;
    let interrupt: (reason: unknown) => void = () => {};
    const interrupted = new Promise<never>((_, reject) => (interrupt = reject));
    const abort = () => interrupt(signal?.reason);
    const output = options.stdout
      ? forward(link.stdout, options.stdout, interrupt)
      : capture("stdout", interrupt);
    const errors = capture("stderr", interrupt);
    const began = performance.now();
    let isWanted = true;
    this.#interrupt = interrupt;
    signal?.addEventListener("abort", abort);
    try {
      const ready = upload && stdout.read(readyMarker(marker), () => {});
      const ended = Promise.all([stdout.read(marker, output.write), stderr.read(marker, errors.write)]);
      link.stdin.write(source);
      this.#mayPrompt = !upload;
      if (upload) {
        await Promise.race([ready, interrupted]);
        send(upload, link.stdin, () => isWanted).then(() => (this.#mayPrompt = isWanted), interrupt);
      }
      const [trailer] = await Promise.race([ended, interrupted]);
      const isSlow = options.foreign && performance.now() - began > ALONE_TRUSTED_MS;
      if (trailer.endsWith("crowded") || isSlow || !this.#isOpen) this.#release();
      return { status: parseInt(trailer), stdout: output.finish(), stderr: errors.finish() };
    } catch (error) {
      isWanted = this.#mayPrompt = false;
      stdout.abandon();
      stderr.abandon();
      link.stdout.resume();
      await this.#stopScript();
      output.finish();
      this.#release();
      throw error;
    } finally {
      this.#interrupt = undefined;
      isWanted = this.#mayPrompt = false;
      signal?.removeEventListener("abort", abort);
    }
  }

  /** A script that is still running is stopped first, and its `run` rejects with `reason`. */
  close(reason: Error): void {
    if (!this.#interrupt) return this.#release();
    this.#isOpen = false;
    this.#interrupt(reason);
  }

  /** Like `close`, for a shell that is out of reach, so nothing is stopped. */
  lose(reason: Error): void {
    this.#lostBy ??= reason;
    this.close(this.#lostBy);
  }

  #release(): void {
    this.#isOpen = false;
    this.#guard?.disarm();
    this.#process.link.close();
  }

  async #stopScript(): Promise<void> {
    if (this.#lostBy) return;
    const { hostName, transport, warn } = this.#account;
    try {
      const late = () => new UnreachableError("the host did not answer");
      const stopper =
        this.#guard ??
        (await within(transport.timeoutSeconds, Stopper.arm(this.#account, this.#process), late));
      await stopper.fire();
    } catch (error) {
      warn(`An interrupted command may still be running on ${hostName}: ${messageOf(error)}`);
    }
  }
}
