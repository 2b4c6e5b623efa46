import { builtinPlaybooksFolder, builtinRolesFolder, clusterModules } from "../../cluster/index.ts";
import { KeelsonError } from "../../engine/errors.ts";
import { generalModules } from "../../engine/modules/index.ts";
import { problemsOf } from "../../engine/playbook/problems.ts";
import { execute } from "../../engine/run/execute.ts";
import type { RunOptions } from "../../engine/run/options.ts";
import { Run } from "../../engine/run/run.ts";
import { Turns } from "../../engine/transport/waiting.ts";
import { EXIT } from "../exit-codes.ts";
import { openDisplay, type Display } from "../output/display.ts";
import { describeProblem } from "../../engine/output/problem.ts";
import { ask, canAsk } from "../prompt.ts";
import { expandLimit, extraVariables } from "./arguments.ts";
import type { RunFlags } from "./flags.ts";
import { listPlays } from "./listing.ts";

/** The first signal stops the run in good order, and the second does not wait for that. */
function abortOnSignals(display: Display): AbortSignal {
  const controller = new AbortController();
  const interrupt = () => {
    if (controller.signal.aborted) process.exit(EXIT.interrupted);
    display.show({
      type: "warning",
      message: "Stopping the running commands. Press Ctrl-C again to leave at once.",
    });
    controller.abort(new KeelsonError("Interrupted"));
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, interrupt);
  return controller.signal;
}

async function runOptions(
  playbooks: readonly string[],
  flags: Partial<Omit<RunFlags, "output">>,
  display: Display,
): Promise<RunOptions> {
  const signal = abortOnSignals(display);
  const questions = new Turns();
  const askUser: RunOptions["ask"] = (question, { secret, signal: withdrawn = signal }) =>
    questions.take(() => display.pausing(() => ask(question, secret, withdrawn)), withdrawn);
  const password = flags.askPass ? await askUser("SSH password: ", { secret: true }) : undefined;
  const becomePassword = flags.askBecomePass
    ? await askUser("BECOME password: ", { secret: true })
    : undefined;
  return {
    playbooks,
    inventories: flags.inventory ?? [],
    library: {
      modules: [...generalModules, ...clusterModules],
      roleFolders: [builtinRolesFolder],
      playbookFolders: [builtinPlaybooksFolder],
    },
    extraVars: extraVariables([...(flags.extraVars ?? []), ...(flags.yes ? ['{"assume_yes": true}'] : [])]),
    limit: flags.limit === undefined ? undefined : expandLimit(flags.limit),
    tags: flags.tags,
    skipTags: flags.skipTags,
    startAtTask: flags.startAtTask,
    check: flags.check,
    diff: flags.diff,
    forceHandlers: flags.forceHandlers,
    forks: flags.forks,
    verbosity: flags.verbose,
    login: { user: flags.user, connection: flags.connection, privateKeyFile: flags.privateKey, password },
    become: { enabled: flags.become, user: flags.becomeUser, password: becomePassword },
    timeoutSeconds: flags.timeout,
    acceptNewHostKeys: flags.acceptNewHostKeys,
    ask: canAsk() ? askUser : undefined,
    signal,
    onEvent: (event) => display.show(event),
  };
}

/** Loads a run and hands it to `use`, or reports why it cannot be loaded. Returns the exit code. */
export async function withRun(
  playbooks: readonly string[],
  flags: Partial<Omit<RunFlags, "output">>,
  display: Display,
  use: (run: Run) => Promise<number>,
): Promise<number> {
  try {
    return await use(new Run(await runOptions(playbooks, flags, display)));
  } catch (error) {
    if (error instanceof Error && error.name === "AbortError") return EXIT.interrupted;
    if (!(error instanceof KeelsonError)) throw error;
    // A role that several plays use shows its problems in each.
    process.stderr.write([...new Set(problemsOf(error).map(describeProblem))].join("\n"));
    return error.position ? EXIT.invalidFile : EXIT.error;
  }
}

/** `keelson run`. */
export async function runCommand(playbooks: readonly string[], flags: RunFlags): Promise<number> {
  return withRun(playbooks, flags, await openDisplay(flags.output, flags.verbose ?? 0), async (run) => {
    if (flags.listHosts ?? flags.listTasks ?? flags.listTags) process.stdout.write(listPlays(run, flags));
    else if (flags.syntaxCheck) process.stdout.write(`No problems in ${playbooks.join(", ")}\n`);
    else return EXIT[(await execute(run)).outcome];
    return EXIT.succeeded;
  });
}
