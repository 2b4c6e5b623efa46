import { Ajv, type DefinedError, type ValidateFunction } from "ajv";
import type { FromSchema } from "json-schema-to-ts";
import { didYouMean, KeelsonError } from "../errors.ts";
import { kindOf, toText, type Value } from "../values.ts";
import { canonicalKey, coerce } from "./coerce.ts";
import type { Schema } from "./schema.ts";

export interface Violation {
  /** The keys and indexes that lead to the offending value. */
  readonly path: readonly string[];
  /** Whether the fault is in a key's presence, so that it holds whatever the key's value turns out to be. */
  readonly aboutKey?: boolean;
  readonly message: string;
  readonly hint?: string;
}

// Checking our own schemas against the meta-schema would cost every run more than all its validation.
const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  useDefaults: true,
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  code: { optimize: false },
});
const validators = new WeakMap<Schema, ValidateFunction>();

const TYPE_NAMES: Readonly<Record<string, string>> = {
  array: "a list",
  object: "a map",
  integer: "a whole number",
  boolean: "true or false",
  null: "null",
};

function describe(error: DefinedError, subject: string, noun: string): Violation {
  const path = error.instancePath
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const place = path.length > 0 ? `'${path.join(".")}' of ${subject}` : subject;
  const value = error.data as Value;
  switch (error.keyword) {
    case "additionalProperties": {
      const key = error.params.additionalProperty;
      const parent = error.parentSchema as Schema;
      const canonical = canonicalKey(parent, key);
      const known = Object.keys(parent.properties ?? {});
      const violation = { path: [...path, key], aboutKey: true };
      if (canonical !== key)
        return { ...violation, message: `${place} has '${canonical}' twice, once as '${key}'` };
      const hint = didYouMean(key, known) ?? `It takes ${known.join(", ") || "none"}.`;
      return { ...violation, message: `${place} has no ${noun} '${key}'`, hint };
    }
    case "required":
      return { path, message: `${place} needs '${error.params.missingProperty}'` };
    case "enum": {
      const allowed = (error.params.allowedValues as Value[]).map(toText);
      const message = `${place} must be one of ${allowed.join(", ")}, not '${toText(value)}'`;
      return { path, message, hint: didYouMean(toText(value), allowed) };
    }
    case "type": {
      const wanted = [error.params.type].flat().map((type) => TYPE_NAMES[type] ?? `a ${type}`);
      return { path, message: `${place} must be ${wanted.join(" or ")}, not ${kindOf(value)}` };
    }
    default:
      return { path, message: `${place} ${error.message ?? "is not valid"}` };
  }
}

/** Converts `given` to fit the schema, fills in defaults, and lists what is still wrong with it. */
export function inspect(schema: Schema, given: Value, subject: string, noun = "key") {
  let validator = validators.get(schema);
  if (!validator) validators.set(schema, (validator = ajv.compile(schema)));
  const value = coerce(schema, given);
  const errors = validator(value) ? [] : (validator.errors as DefinedError[]);
  // A misspelt key explains the missing one, so it goes first.
  const violations = errors
    .map((error) => describe(error, subject, noun))
    .sort((a, b) => Number(b.aboutKey ?? false) - Number(a.aboutKey ?? false));
  return { value, violations };
}

/** The value as its schema's type, or an error that lists every violation. */
export function validate<const Given extends Schema, Valid = FromSchema<Given>>(
  schema: Given,
  given: Value,
  subject: string,
  noun?: string,
): NoInfer<Valid> {
  const { value, violations } = inspect(schema, given, subject, noun);
  if (violations.length > 0) {
    const hint = violations.find((violation) => violation.hint)?.hint;
    throw new KeelsonError(violations.map(({ message }) => message).join("; "), { hint });
  }
  return value as Valid;
}
