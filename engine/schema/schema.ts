import type { FromSchema, JSONSchema } from "json-schema-to-ts";

/** JSON Schema, plus Ansible's other names for a key. */
export type Schema = Exclude<JSONSchema, boolean> & { readonly aliases?: readonly string[] };

export type Properties = Readonly<Record<string, Schema>>;

/** The type of a valid map with these properties, after defaults have been filled in. */
export type Shape<Keys extends Properties, Required extends readonly string[] = []> = FromSchema<{
  type: "object";
  properties: Keys;
  required: Required;
  additionalProperties: false;
}>;
