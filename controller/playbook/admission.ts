// Decides which Playbooks may run now: none shares a host with another, and only so many run at once.
import type { Hold } from "../hold.ts";
import { hostsOf, hostsWithin, narrowed, socketOf } from "../inventory/hosts.ts";
import { ranked } from "../ranked.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Playbook, PlaybookSpec } from "../resources/playbook.ts";
import { keyOf, type Name } from "../runtime/objects.ts";

export type Limits = Readonly<Record<PlaybookSpec["executor"], number>>;

export interface Ticket {
  readonly playbook: Name;
  readonly executor: PlaybookSpec["executor"];
  /** The hosts' names, under each key by which another run may know them. */
  readonly hosts: ReadonlyMap<string, string>;
}

/** The keys have the namespace in them, or one namespace could hold up another by listing its addresses. */
export function ticketFor({ metadata: { namespace, name }, spec }: Playbook, inventory?: Inventory): Ticket {
  const hosts = new Map<string, string>();
  const all = inventory && hostsOf(narrowed(inventory.spec, spec.nodes));
  for (const host of all ? hostsWithin(all, spec.limit) : []) {
    const socket = all && socketOf(all, host);
    hosts.set(`${namespace}/${spec.inventoryRef.name}/${host}`, host);
    if (socket) hosts.set(`${namespace}//${socket}`, host);
  }
  return { playbook: { namespace, name }, executor: spec.executor, hosts };
}

function sharedHost({ hosts }: Ticket, other: Ticket): string | undefined {
  const [few, many] = hosts.size < other.hosts.size ? [hosts, other.hosts] : [other.hosts, hosts];
  for (const key of few.keys()) if (many.has(key)) return hosts.get(key);
  return undefined;
}

export class Admission {
  readonly #limits: Limits;
  readonly #wake: (playbook: Name) => void;
  readonly #running = new Map<string, Ticket>();
  /** In order of arrival. */
  readonly #waiting = new Map<string, Ticket>();

  constructor(limits: Limits, wake: (playbook: Name) => void) {
    this.#limits = limits;
    this.#wake = wake;
  }

  count(test: (ticket: Ticket) => boolean): number {
    return [...this.#running.values()].filter(test).length;
  }

  /** Admits the run, or says what it waits for. On one host, runs go in the order in which they first asked. */
  ask(ticket: Ticket): Hold | undefined {
    const key = keyOf(ticket.playbook);
    this.#running.delete(key);
    this.#waiting.set(key, ticket);
    const host = this.#busyHostOf(ticket);
    if (host !== undefined) return { reason: "HostBusy", message: `Another Playbook has ${host} first` };
    const limit = this.#limits[ticket.executor];
    if (this.#room(ticket.executor) <= 0) {
      return { reason: "Queued", message: `The controller runs at most ${limit} such Playbooks at once` };
    }
    this.admit(ticket);
    return undefined;
  }

  /** For a run that is under way already. */
  admit(ticket: Ticket): void {
    this.#waiting.delete(keyOf(ticket.playbook));
    this.#running.set(keyOf(ticket.playbook), ticket);
  }

  /** A free place goes to the namespace that has the fewest. */
  release(playbook: Name): void {
    const key = keyOf(playbook);
    if (!this.#running.delete(key) && !this.#waiting.delete(key)) return;
    const shares = new Map<string, number>();
    for (const { playbook } of this.#running.values())
      shares.set(playbook.namespace, (shares.get(playbook.namespace) ?? 0) + 1);
    const room = { Confined: this.#room("Confined"), Job: this.#room("Job") };
    for (const ticket of ranked(
      [...this.#waiting.values()],
      ({ playbook }) => shares.get(playbook.namespace) ?? 0,
    )) {
      if (room[ticket.executor] <= 0 || this.#busyHostOf(ticket) !== undefined) continue;
      room[ticket.executor] -= 1;
      this.#wake(ticket.playbook);
    }
  }

  #room(executor: Ticket["executor"]): number {
    return this.#limits[executor] - this.count((ticket) => ticket.executor === executor);
  }

  /** One that a run has, or that an earlier Playbook waits for. */
  #busyHostOf(ticket: Ticket): string | undefined {
    for (const others of [this.#running, this.#waiting]) {
      for (const other of others.values()) {
        if (other === ticket) break;
        const host = sharedHost(ticket, other);
        if (host !== undefined) return host;
      }
    }
    return undefined;
  }
}
