// A pool's machines: which they are, what they are made from, and the moves that change them.
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context.ts";
import {
  CLUSTER_LABEL,
  DEAD_ANNOTATION,
  labelFrom,
  nameFrom,
  POOL_LABEL,
  REPLACE_ANNOTATION,
  TURN_ANNOTATION,
} from "../names.ts";
import { Records } from "../records.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import { POOL, type Pool } from "../resources/pool.ts";
import { count, milliseconds, object, time, type TypeOf } from "../resources/schema.ts";
import { timestamp } from "../runtime/conditions.ts";
import { beside, isDeleting, ownedBy, owns } from "../runtime/objects.ts";
import type { Move } from "./moves.ts";

const HEALING = object(
  "The last healing.",
  { time: time("When."), inARow: count("How many successors in a row it makes.") },
  ["time", "inARow"],
);
const RECORD = object("A pool's past.", {
  created: count("The number in its newest machine's name."),
  healing: HEALING,
});
export const poolRecords = new Records<Pool, TypeOf<typeof RECORD>>(POOL, RECORD);

/** The garbage collector must never take a cluster's control planes, as it would after a foreground deletion. */
const ownersFor = (pool: Pool) => (pool.spec.role === "Worker" ? ownedBy(POOL, pool) : undefined);

export const poolLabel = ({ metadata }: Pool): string => labelFrom(metadata.name);

/** By label, since a restore changes or drops owner references. */
export const isIn = (pool: Pool, { metadata, spec }: Machine): boolean =>
  metadata.labels?.[POOL_LABEL] === poolLabel(pool) && spec.role === pool.spec.role;

export const machinesIn = (pool: Pool, context: Context): Machine[] =>
  context.machinesOf(beside(pool, pool.spec.clusterRef.name)).filter((machine) => isIn(pool, machine));

function specFor({ spec }: Pool, { preferredZone, providerID }: Partial<Machine["spec"]>): Machine["spec"] {
  const { clusterRef, role, template = {}, timeouts } = spec;
  const vars = timeouts.drain
    ? { ...template.vars, drain_timeout: milliseconds(timeouts.drain) / 1000 }
    : template.vars;
  const whole = {
    ...template,
    vars,
    clusterRef,
    role,
    preferredZone,
    providerID,
    creationTimeout: timeouts.creation,
  };
  return JSON.parse(JSON.stringify(whole)) as Machine["spec"];
}

/** Every machine has the template at once. It acts on a new version or new settings only in its turn. */
export async function applyTemplate(pool: Pool, context: Context): Promise<void> {
  const { api } = context;
  for (let machine of machinesIn(pool, context)) {
    const spec = specFor(pool, machine.spec);
    if (!isDeepStrictEqual(spec, machine.spec)) machine = await api.replaceSpec(MACHINE, machine, spec);
    if (!ownersFor(pool) || owns(pool, machine) || isDeleting(pool) || isDeleting(machine)) continue;
    await api.update(MACHINE, machine, { metadata: { ownerReferences: ownersFor(pool) } });
  }
}

/** The name follows from what is known, so a stale view can only try to make the same machine again. */
async function create(pool: Pool, zone: string, context: Context): Promise<Pool> {
  const { api, events } = context;
  const nameOf = (number: number) => beside(pool, nameFrom(pool.metadata.name, `-${number}`));
  let number = (poolRecords.of(pool).created ?? 0) + 1;
  while (context.machines.get(nameOf(number))) number += 1;
  const labels = { [POOL_LABEL]: poolLabel(pool), [CLUSTER_LABEL]: labelFrom(pool.spec.clusterRef.name) };
  const metadata = { ...nameOf(number), labels, ownerReferences: ownersFor(pool) };
  await api.create(MACHINE, { metadata, spec: specFor(pool, { preferredZone: zone || undefined }) });
  events.record(POOL, pool, "Normal", "MachineCreated", `Created ${metadata.name}`);
  return poolRecords.save(api, pool, { ...poolRecords.of(pool), created: number });
}

/** `machines` are as the decision saw them, so a move on one that has changed since is refused. */
export async function make(
  move: Move,
  pool: Pool,
  machines: readonly Machine[],
  context: Context,
): Promise<unknown> {
  const { api, events } = context;
  if (move.do === "create") return create(pool, move.zone, context);
  const machine = machines.find(({ metadata }) => metadata.name === move.seat.name);
  if (!machine) return undefined;
  const annotate = (annotations: object) => api.update(MACHINE, machine, { metadata: { annotations } });
  switch (move.do) {
    case "remove": {
      const healing = move.healings && { time: timestamp(), inARow: move.healings };
      await api.delete(MACHINE, machine, { unchanged: true });
      events.record(POOL, pool, "Normal", "MachineRemoved", `Deleted ${move.seat.name}, because ${move.why}`);
      return healing && poolRecords.save(api, pool, { ...poolRecords.of(pool), healing });
    }
    case "give turn":
      return annotate({ [TURN_ANNOTATION]: new Date().toISOString() });
    case "end turn":
      return annotate({
        [TURN_ANNOTATION]: null,
        [REPLACE_ANNOTATION]: move.thenReplace ? "true" : undefined,
      });
    case "presume":
      return annotate({ [DEAD_ANNOTATION]: move.isDead ? "true" : null });
  }
}
