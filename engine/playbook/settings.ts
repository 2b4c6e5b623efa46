import type { FromSchema } from "json-schema-to-ts";
import { at } from "../errors.ts";
import { coerce } from "../schema/coerce.ts";
import type { Properties, Schema } from "../schema/schema.ts";
import { validate } from "../schema/validate.ts";
import type { Scope } from "../scope.ts";
import { OMIT, type Value } from "../values.ts";
import { defer, Deferred, evaluate, type Source } from "../variables/deferred.ts";
import type { Fields } from "../yaml/node.ts";

/** Keywords that hold one value each. Those written as templates are checked when they are read. */
export class Settings<Keywords extends Properties> {
  readonly #keywords: Keywords;
  /** Innermost first, so that `omit` falls back to the next one out. */
  readonly #sources: ReadonlyMap<string, readonly Source[]>;

  constructor(keywords: Keywords, sources: ReadonlyMap<string, readonly Source[]> = new Map()) {
    this.#keywords = keywords;
    this.#sources = sources;
  }

  /** These settings, overridden by those among `fields`, which must have been checked. */
  extend(fields: Fields): Settings<Keywords> {
    let sources: Map<string, readonly Source[]> | undefined;
    for (const [key, node] of fields) {
      const schema = Object.hasOwn(this.#keywords, key) ? this.#keywords[key] : undefined;
      if (!schema || node.value === null) continue;
      const source = defer(node);
      sources ??= new Map(this.#sources);
      sources.set(
        key,
        source instanceof Deferred ? [source, ...(sources.get(key) ?? [])] : [coerce(schema, source)],
      );
    }
    return sources ? new Settings(this.#keywords, sources) : this;
  }

  /** The innermost setting as written. */
  source(key: keyof Keywords & string): Source | undefined {
    return this.#sources.get(key)?.[0];
  }

  get<Key extends keyof Keywords & string, Setting = FromSchema<Keywords[Key]>>(
    key: Key,
    scope: Scope,
  ): Setting | undefined {
    for (const source of this.#sources.get(key) ?? []) {
      if (!(source instanceof Deferred)) return source as Setting;
      const value = evaluate(source, scope);
      if (value === OMIT || value === null) continue;
      const schema = this.#keywords[key] as Schema;
      return at(source.position, () => validate<Schema, Value>(schema, value, `'${key}'`)) as Setting;
    }
    return undefined;
  }
}
