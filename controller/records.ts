// What must survive a backup or a move is kept in an annotation, since neither keeps status.
import { KeelsonError, messageOf } from "../engine/errors.ts";
import type { Schema } from "../engine/schema/schema.ts";
import { validate } from "../engine/schema/validate.ts";
import type { Value } from "../engine/values.ts";
import { GROUP } from "./resources/schema.ts";
import type { Api } from "./runtime/api.ts";
import type { Kind, KubeObject } from "./runtime/objects.ts";

export const RECORD_ANNOTATION = `${GROUP}/record-v1`;

/** Reads and writes the records of one kind. All of a record's fields are optional. */
export class Records<Item extends KubeObject, Contents extends object> {
  readonly #kind: Kind<Item>;
  readonly #schema: Schema;
  readonly #read = new WeakMap<Item, Contents>();

  constructor(kind: Kind<Item>, schema: Schema) {
    this.#kind = kind;
    this.#schema = schema;
  }

  /** Throws if the record is damaged: to take it for empty could repeat or skip what it tells of. */
  of(item: Item): Contents {
    const known = this.#read.get(item) ?? this.#parse(item);
    this.#read.set(item, known);
    return known;
  }

  /** Compare-and-swap, so no decision that was made on a stale object takes effect. */
  save(api: Api, item: Item, contents: Contents): Promise<Item> {
    const annotations = { [RECORD_ANNOTATION]: JSON.stringify({ of: item.metadata.name, ...contents }) };
    return api.update(this.#kind, item, { metadata: { annotations } });
  }

  #parse({ metadata: { name, annotations } }: Item): Contents {
    try {
      const { of, ...contents } = JSON.parse(annotations?.[RECORD_ANNOTATION] ?? "{}") as Record<
        string,
        Value
      >;
      // A copy under another name has no past.
      return validate<Schema, Contents>(this.#schema, of === name ? contents : {}, "it");
    } catch (cause) {
      const subject = `The annotation ${RECORD_ANNOTATION} of the ${this.#kind.kind} ${name}`;
      throw new KeelsonError(`${subject} is damaged: ${messageOf(cause)}`, {
        hint: "Restore it from a backup.",
      });
    }
  }
}
