// Leader election. Clocks differ between machines, so each times a Lease from when it saw it change.
import { messageOf } from "../../engine/errors.ts";
import { isConflict, type Api } from "./api.ts";
import { LEASE, type Lease } from "./kinds.ts";
import type { Log } from "./log.ts";
import { keyOf, type Name } from "./objects.ts";
import { pause } from "./timing.ts";

// Shares of the Lease's duration. With 15 s, they are client-go's 2 s and 10 s.
const RETRY = 2 / 15;
const GIVE_UP = 2 / 3;
/** Leaves time for another try after a request that hangs. */
const ATTEMPT = 1 / 3;

export class LeaseLost extends Error {}

export interface LeaseOptions extends Name {
  /** No other live process may have the same. */
  readonly identity: string;
  readonly leaseSeconds?: number;
  readonly log: Log;
  readonly signal: AbortSignal;
}

/** Leases take exactly six decimals. */
const microTime = () => new Date().toISOString().replace("Z", "000Z");

class Candidate {
  readonly #api: Api;
  readonly #name: Name;
  readonly #identity: string;
  readonly #seconds: number;
  readonly #log: Log;
  /** The last state in which another held it. */
  #rival: { readonly spec: string; readonly expires: number } | undefined;

  constructor(api: Api, { name, namespace, identity, leaseSeconds = 15, log }: LeaseOptions) {
    this.#api = api;
    this.#name = { name, namespace };
    this.#identity = identity;
    this.#seconds = leaseSeconds;
    this.#log = log.child({ lease: keyOf(this.#name) });
  }

  /** Gives a moment before the request that won it, or undefined if `signal` aborts first. */
  async acquire(signal: AbortSignal): Promise<number | undefined> {
    this.#log.info({ identity: this.#identity }, "Waiting to lead");
    while (!signal.aborted) {
      const began = performance.now();
      // Not broken off by `signal`, or we might hold the Lease without knowing.
      if (await this.#attempt((api, lease) => this.#take(api, lease))) {
        this.#log.info("Leading");
        return began;
      }
      await pause(this.#ms(RETRY), signal);
    }
    return undefined;
  }

  /** Renews until `term` aborts, and aborts it if the Lease is or may soon be another's. */
  async hold(since: number, term: AbortController): Promise<void> {
    const lose = (why: string) => term.abort(new LeaseLost(`Lost the Lease ${keyOf(this.#name)}: ${why}`));
    const deadlineFrom = (moment: number) =>
      setTimeout(lose, moment + this.#ms(GIVE_UP) - performance.now(), "it could not be renewed in time");
    let deadline = deadlineFrom(since);
    while (!term.signal.aborted) {
      await pause(this.#ms(RETRY), term.signal);
      const began = performance.now();
      await this.#attempt(async (api, lease) => {
        if (!this.#isOurs(lease)) return lose(`it is held by ${lease?.spec?.holderIdentity || "nobody"}`);
        await api.update(LEASE, lease, { spec: { renewTime: microTime() } });
        clearTimeout(deadline);
        deadline = deadlineFrom(began);
      }, term.signal);
    }
    clearTimeout(deadline);
  }

  async release(): Promise<void> {
    // A renewal that we broke off may yet arrive, and make the first try conflict.
    for (let tries = 0; tries < 2; tries++) {
      const released = await this.#attempt(async (api, lease) => {
        if (this.#isOurs(lease)) await api.update(LEASE, lease, { spec: { holderIdentity: null } });
        return true;
      });
      if (released) return;
    }
  }

  async #take(api: Api, lease: Lease | undefined): Promise<boolean> {
    const {
      holderIdentity: holder,
      leaseDurationSeconds = this.#seconds,
      leaseTransitions = -1,
    } = lease?.spec ?? {};
    const isAnothers = Boolean(holder) && holder !== this.#identity;
    const seen = JSON.stringify(lease?.spec);
    if (isAnothers && seen !== this.#rival?.spec) {
      this.#rival = { spec: seen, expires: performance.now() + leaseDurationSeconds * 1000 };
    }
    // The holder of a Lease that was deleted does not know so yet.
    if ((isAnothers || !lease) && performance.now() < (this.#rival?.expires ?? 0)) return false;

    const now = microTime();
    const spec = {
      holderIdentity: this.#identity,
      leaseDurationSeconds: Math.ceil(this.#seconds),
      acquireTime: now,
      renewTime: now,
      leaseTransitions: leaseTransitions + 1,
    };
    await (lease ? api.update(LEASE, lease, { spec }) : api.create(LEASE, { metadata: this.#name, spec }));
    return true;
  }

  /** Reads the Lease and acts on it, in a bounded time. Gives undefined if that fails. */
  async #attempt<Result>(act: (api: Api, lease: Lease | undefined) => Promise<Result>, signal?: AbortSignal) {
    const api = (signal ? this.#api.until(signal) : this.#api).until(AbortSignal.timeout(this.#ms(ATTEMPT)));
    try {
      return await act(api, await api.get(LEASE, this.#name));
    } catch (error) {
      if (!signal?.aborted && !isConflict(error)) {
        this.#log.warn({ error: messageOf(error) }, "Could not read or write the Lease");
      }
      return undefined;
    }
  }

  #isOurs(lease: Lease | undefined): lease is Lease & { spec: { holderIdentity: string } } {
    return lease?.spec?.holderIdentity === this.#identity;
  }

  #ms(share: number): number {
    return Math.round(this.#seconds * 1000 * share);
  }
}

/**
 * Waits for the Lease, and holds it until `work` returns, which it should once either signal aborts.
 * `leading` aborts with a LeaseLost before another can take over, and otherwise just before the release.
 * `api` must outlast `options.signal`.
 */
export async function lead(
  api: Api,
  options: LeaseOptions,
  work: (leading: AbortSignal) => Promise<void>,
): Promise<"released" | "lost"> {
  const candidate = new Candidate(api, options);
  const since = await candidate.acquire(options.signal);
  if (since === undefined) return "released";

  const term = new AbortController();
  const isLost = () => term.signal.reason instanceof LeaseLost;
  const holding = candidate.hold(since, term);
  try {
    if (!options.signal.aborted) await work(term.signal);
  } catch (error) {
    if (!isLost()) throw error;
    options.log.debug({ err: error }, "The work was broken off");
  } finally {
    term.abort();
    await holding;
    if (!isLost()) await candidate.release();
  }
  if (!isLost()) return "released";
  options.log.error(messageOf(term.signal.reason));
  return "lost";
}
