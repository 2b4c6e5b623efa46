// The parts of which resources' schemas are made. One schema gives the type, the CRD and the reference page.
import type { FromSchema, JSONSchema } from "json-schema-to-ts";
import type { Kind, KubeObject } from "../runtime/objects.ts";

export const GROUP = "keelson.dev";
export const VERSION = "v1alpha1";

type Fields = Readonly<Record<string, JSONSchema>>;

/** A rule in CEL, which the API server enforces. */
export interface Rule {
  readonly rule: string;
  readonly message: string;
}

export const rules = (...all: readonly Rule[]) => ({ "x-kubernetes-validations": all });

export const IMMUTABLE = rules({ rule: "self == oldSelf", message: "cannot be changed" });

/** `additionalProperties: false` closes the type. A CRD leaves it out, since the API server prunes anyway. */
export const object = <const Properties extends Fields, const Required extends readonly string[] = []>(
  description: string,
  properties: Properties,
  required: Required = [] as readonly string[] as Required,
) => ({ type: "object", description, properties, required, additionalProperties: false }) as const;

export const listOf = <const Item extends JSONSchema>(description: string, items: Item) =>
  ({ type: "array", description, items }) as const;

export const mapOf = <const Item extends JSONSchema>(description: string, additionalProperties: Item) =>
  ({ type: "object", description, additionalProperties }) as const;

export const text = (description: string) => ({ type: "string", description }) as const;
export const count = (description: string) => ({ type: "integer", minimum: 0, description }) as const;
export const flag = (description: string) => ({ type: "boolean", description }) as const;
export const time = (description: string) => ({ type: "string", format: "date-time", description }) as const;
export const texts = (description: string) => listOf(description, { type: "string" });

export const oneOf = <const Choices extends readonly string[]>(description: string, choices: Choices) =>
  ({ type: "string", enum: choices, description }) as const;

export const duration = (description: string) =>
  ({ type: "string", pattern: "^[1-9][0-9]{0,5}[smhd]([0-9]{1,6}[smhd]){0,3}$", description }) as const;

export const variables = (description: string) =>
  ({ type: "object", description, "x-kubernetes-preserve-unknown-fields": true }) as const;

export const objectName = (description: string) =>
  ({ ...text(description), maxLength: 253, pattern: "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$" }) as const;

export const reference = (description: string) =>
  object(description, { name: objectName("Its name, in this namespace.") }, ["name"]);

export const kubernetesVersion = (description: string) =>
  ({ ...text(description), pattern: "^v?[1-9](\\.(0|[1-9][0-9]{0,3})){2}$" }) as const;

const CONDITION = object(
  "One aspect of the state.",
  {
    type: text("Which aspect."),
    status: oneOf("Whether it holds.", ["True", "False", "Unknown"]),
    reason: text("The cause, in one word."),
    message: text("The cause, and the next step where there is one."),
    observedGeneration: count("The generation of the spec that this describes."),
    lastTransitionTime: time("When `status` last changed."),
  },
  ["type", "status", "reason", "message", "lastTransitionTime"],
);

/** The fields that every status has. `conditions` says what the kind's conditions mean. */
export const statusFields = (conditions: string) =>
  ({
    observedGeneration: count("The generation of the spec that the controller last saw."),
    conditions: {
      ...listOf(conditions, CONDITION),
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["type"],
    },
  }) as const;

/** A column of `kubectl get`. With `priority: 1`, only `-o wide` shows it. */
export interface Column {
  readonly name: string;
  readonly type: "string" | "integer" | "date";
  readonly jsonPath: string;
  readonly priority?: 1;
}

export const conditionColumns = (type: string): Column[] => [
  { name: type, type: "string", jsonPath: `.status.conditions[?(@.type=="${type}")].status` },
  {
    name: "Message",
    type: "string",
    jsonPath: `.status.conditions[?(@.type=="${type}")].message`,
    priority: 1,
  },
];

/** One of our kinds. */
export interface Resource<Item extends KubeObject = KubeObject> extends Kind<Item> {
  readonly description: string;
  readonly shortNames: readonly string[];
  readonly spec: Exclude<JSONSchema, boolean>;
  readonly status?: Exclude<JSONSchema, boolean>;
  /** It has the /scale subresource, on `spec.replicas`, `status.replicas` and `status.selector`. */
  readonly scales?: boolean;
  /** Age is added to these. */
  readonly columns: readonly Column[];
}

export const resource = <Item extends KubeObject>(
  definition: Omit<Resource<Item>, "apiVersion">,
): Resource<Item> => ({ apiVersion: `${GROUP}/${VERSION}`, ...definition });

export type TypeOf<Schema extends JSONSchema> = FromSchema<Schema>;

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };

/** The length of a valid `duration`. */
export const milliseconds = (valid: string): number =>
  [...valid.matchAll(/(\d+)(\D)/g)].reduce(
    (sum, [, amount, unit = ""]) => sum + Number(amount) * (SECONDS[unit] ?? 0) * 1000,
    0,
  );
