import type { Value } from "../../engine/values.ts";
import type { Resource, Rule } from "../resources/schema.ts";

/** The part of OpenAPI that our resources use. */
export interface ApiSchema {
  readonly type?: string;
  readonly description?: string;
  readonly properties?: Readonly<Record<string, ApiSchema>>;
  readonly required?: readonly string[];
  readonly items?: ApiSchema;
  readonly additionalProperties?: ApiSchema | false;
  readonly default?: Value;
  readonly enum?: readonly string[];
  readonly format?: string;
  readonly pattern?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly nullable?: boolean;
  readonly "x-kubernetes-int-or-string"?: boolean;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
  readonly "x-kubernetes-validations"?: readonly Rule[];
}

/** A whole object. Its spec is required, or removing it would get round the rules against changes. */
export const schemaOf = ({ description, spec, status }: Resource): ApiSchema => ({
  type: "object",
  description,
  required: ["spec"],
  properties: { spec: spec as ApiSchema, ...(status && { status: status as ApiSchema }) },
});
