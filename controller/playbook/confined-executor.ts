import type { Playbook } from "../resources/playbook.ts";
import { runConfined } from "../run/confined.ts";
import type { Confinement, RunReport, RunRequest } from "../run/protocol.ts";
import type { Name } from "../runtime/objects.ts";
import { interrupted, type Executor, type Progress } from "./executor.ts";

interface Child {
  readonly playbook: Name;
  readonly stopper: AbortController;
  readonly ended: Promise<void>;
  report?: RunReport;
}

/** Runs Playbooks in processes of the controller's own, which end with it. */
export class ConfinedExecutor implements Executor {
  readonly #confinement: Confinement;
  readonly #podUid: string | undefined;
  readonly #wake: (playbook: Name) => void;
  readonly #children = new Map<string, Child>();

  constructor(confinement: Confinement, podUid: string | undefined, wake: (playbook: Name) => void) {
    this.#confinement = confinement;
    this.#podUid = podUid;
    this.#wake = wake;
  }

  async prepare({ metadata }: Playbook, request: RunRequest): Promise<() => void> {
    return () => {
      const stopper = new AbortController();
      const onReport = (report: RunReport) => {
        child.report = report;
        this.#wake(metadata);
      };
      const hooks = { signal: stopper.signal, onReport, podUid: this.#podUid };
      const ended = runConfined(request, this.#confinement, hooks).then(onReport);
      const child: Child = { playbook: metadata, stopper, ended };
      this.#children.set(metadata.uid, child);
    };
  }

  async follow({ metadata }: Playbook, stop: boolean): Promise<Progress> {
    const child = this.#children.get(metadata.uid);
    if (!child) return { result: interrupted("The controller that ran it stopped before its end") };
    if (stop) child.stopper.abort();
    return { report: child.report, result: child.report?.result };
  }

  async clean({ metadata }: Playbook): Promise<void> {
    const child = this.#children.get(metadata.uid);
    this.#children.delete(metadata.uid);
    // It is still running only if someone has taken the Playbook's finalizer away.
    child?.stopper.abort();
    await child?.ended;
  }

  /** Stops every run, and gives their Playbooks once all have ended. */
  async stopAll(): Promise<Name[]> {
    const children = [...this.#children.values()];
    for (const { stopper } of children) stopper.abort();
    await Promise.all(children.map(({ ended }) => ended));
    return children.map(({ playbook }) => playbook);
  }
}
