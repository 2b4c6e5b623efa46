import { KeelsonError } from "../errors.ts";
import type { Properties, Schema, Shape } from "../schema/schema.ts";
import { validate } from "../schema/validate.ts";
import type { Scope } from "../scope.ts";
import type { SearchPath } from "../search-path.ts";
import { kindOf, toText, type Value, type ValueMap } from "../values.ts";
import type { Layer } from "../variables/deferred.ts";

/** The environment, files and programs are reached only through `scope.machine`. */
export interface LookupContext {
  readonly scope: Scope;
  readonly searchPath: SearchPath;
  withVariables(this: void, layer: Layer): Scope;
  mask(this: void, secret: string): void;
}

interface Description {
  readonly name: string;
  readonly summary: string;
  /** An expression that uses it, for the reference page. */
  readonly example: string;
}

/** A source of values on the operator's machine, used as `lookup('NAME', ...)` or as a `with_NAME` loop. */
export interface Lookup extends Description {
  readonly schema: Schema;
  run(terms: readonly Value[], options: ValueMap, context: LookupContext): readonly Value[];
}

const schemaOf = (properties: Properties): Schema => ({
  type: "object",
  properties,
  additionalProperties: false,
});

export function defineLookup<const Options extends Properties>({
  options,
  run,
  ...description
}: Description & {
  readonly options?: Options;
  run(this: void, terms: readonly Value[], options: Shape<Options>, context: LookupContext): readonly Value[];
}): Lookup {
  return { ...description, schema: schemaOf(options ?? {}), run: run as unknown as Lookup["run"] };
}

export const checkOptions = ({ name, schema }: Lookup, given: ValueMap): ValueMap =>
  validate<Schema, ValueMap>(schema, given, `The ${name} lookup`, "option");

/** For a lookup whose terms can hold options too, which overrule those of the call. */
export const mergeOptions = <Options>(lookup: Lookup, outer: Options, inner: ValueMap): Options =>
  checkOptions(lookup, { ...(outer as ValueMap), ...inner }) as Options;

export const textsOf = (terms: readonly Value[], lookup: string): string[] =>
  terms.map((term) => {
    if (typeof term !== "object") return toText(term);
    throw new KeelsonError(`The ${lookup} lookup needs text, not ${kindOf(term)}`);
  });

export const playbookFolder = ({ scope, searchPath }: LookupContext): string =>
  toText(scope.get("playbook_dir") ?? searchPath[0] ?? ".");
