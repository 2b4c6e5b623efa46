// How a controller leaves the node that one of its runs has to drain.
import type { Context } from "../context.ts";
import { NODE, POD } from "../runtime/kinds.ts";
import { isDeleting } from "../runtime/objects.ts";

export interface OwnPod {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly nodeName: string;
}

/** How long the other runs get to finish first. */
const PATIENCE_MS = 600_000;

export class Departure {
  readonly #context: Context;
  readonly #pod: OwnPod | undefined;
  #since: number | undefined;

  constructor(context: Context, pod: OwnPod | undefined) {
    this.#context = context;
    this.#pod = pod;
  }

  get isDue(): boolean {
    return this.#since !== undefined;
  }

  /** A run's word is not enough, since its hosts may be a tenant's: our Node has to be cordoned. */
  async agree(): Promise<boolean> {
    const node =
      this.#pod && (await this.#context.api.get(NODE, { namespace: "", name: this.#pod.nodeName }));
    if (node?.spec?.unschedulable) this.#since ??= performance.now();
    return this.isDue;
  }

  /** Deletes our own pod, so that its Deployment starts another elsewhere. */
  async leaveUnless(isBusy: boolean): Promise<void> {
    const { api, log } = this.#context;
    if (!this.#pod || this.#since === undefined) return;
    if (isBusy && performance.now() - this.#since < PATIENCE_MS) return;
    log.info({ node: this.#pod.nodeName }, "Leaving this node, so that it can be drained");
    const pod = await api.get(POD, this.#pod);
    if (pod && !isDeleting(pod)) await api.delete(POD, pod);
  }
}
