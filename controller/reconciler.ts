import type { Context } from "./context.ts";
import { holdFor } from "./hold.ts";
import type { Cache } from "./runtime/cache.ts";
import { observationOf, writeStatus, type Conditioned } from "./runtime/conditions.ts";
import type { Kind, Name } from "./runtime/objects.ts";
import { Reconciler, wakeOnChange, type Outcome } from "./runtime/queue.ts";

const CONCURRENCY = 16;

/** Reconciles each object that changes. A fault that only a user can mend makes the condition `summary` unknown. */
export function reconcilerFor<Item extends Conditioned>(
  { api, log, metrics }: Context,
  kind: Kind<Item>,
  cache: Cache<Item>,
  summary: string,
  reconcile: (key: Name) => Promise<Outcome | void>,
): Reconciler {
  async function report(key: Name, error: unknown): Promise<Outcome> {
    const hold = holdFor(error);
    const item = cache.get(key);
    const others = (item?.status?.conditions ?? []).filter(({ type }) => type !== summary).map(observationOf);
    if (item)
      await writeStatus(api, kind, item, item.status ?? {}, [
        { type: summary, status: undefined, ...hold },
        ...others,
      ]);
    return hold;
  }
  const reconciler = new Reconciler({
    name: kind.kind,
    concurrency: CONCURRENCY,
    log,
    metrics,
    reconcile: (key) => reconcile(key).catch((error: unknown) => report(key, error)),
  });
  wakeOnChange(reconciler, cache);
  return reconciler;
}
