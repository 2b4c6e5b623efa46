// Decides which Playbooks may run now: none shares a host with another, and only so many run at once.
import type { Hold } from "../hold.ts";
import { hostsOf, hostsWithin, narrowed, socketOf } from "../inventory/hosts.ts";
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

function sharedHost({ hosts }: Ticket, others: Iterable<Ticket>): string | undefined {
  for (const other of others) {
    const [few, many] = hosts.size < other.hosts.size ? [hosts, other.hosts] : [other.hosts, hosts];
    for (const key of few.keys()) if (many.has(key)) return hosts.get(key);
  }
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
    const line = [...this.#waiting.values()];
    const host = sharedHost(ticket, [...this.#running.values(), ...line.slice(0, line.indexOf(ticket))]);
    if (host !== undefined) return { reason: "HostBusy", message: `Another Playbook has ${host} first` };
    const limit = this.#limits[ticket.executor];
    if (this.count(({ executor }) => executor === ticket.executor) >= limit) {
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
    const share = ({ playbook: { namespace } }: Ticket) =>
      this.count((other) => other.playbook.namespace === namespace);
    const line = Array.from(this.#waiting.values(), (ticket) => ({ ticket, share: share(ticket) }));
    for (const { ticket } of line.sort((a, b) => a.share - b.share)) this.#wake(ticket.playbook);
  }
}
