import { GROUP, VERSION, type Resource } from "../resources/schema.ts";
import { LABELS, type Manifest } from "./manifest.ts";
import { schemaOf, type ApiSchema } from "./api-schema.ts";

const AGE = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

const SCALE = {
  specReplicasPath: ".spec.replicas",
  statusReplicasPath: ".status.replicas",
  labelSelectorPath: ".status.selector",
};

const ANY_VALUE: ApiSchema = { "x-kubernetes-preserve-unknown-fields": true, nullable: true };

/** A CRD may not close an object with `additionalProperties: false`. */
function structural(schema: ApiSchema): ApiSchema {
  const { "x-kubernetes-preserve-unknown-fields": isOpen, ...closed } = schema;
  // Variables become a map, because the API server's `self == oldSelf` overlooks an unknown field that is renamed.
  if (isOpen && schema.type === "object" && !schema.properties)
    return { ...closed, additionalProperties: ANY_VALUE };
  const { properties, required, items, additionalProperties, ...rest } = schema;
  return {
    ...rest,
    required: required?.length ? required : undefined,
    properties:
      properties &&
      Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, structural(field)])),
    items: items && structural(items),
    additionalProperties: additionalProperties ? structural(additionalProperties) : undefined,
  };
}

export const definitionOf = (resource: Resource): Manifest => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${resource.plural}.${GROUP}`, labels: LABELS },
  spec: {
    group: GROUP,
    scope: "Namespaced",
    names: {
      kind: resource.kind,
      plural: resource.plural,
      shortNames: resource.shortNames,
      categories: ["keelson"],
    },
    versions: [
      {
        name: VERSION,
        served: true,
        storage: true,
        subresources: resource.status && { status: {}, scale: resource.scales ? SCALE : undefined },
        additionalPrinterColumns: [...resource.columns, AGE],
        schema: { openAPIV3Schema: structural(schemaOf(resource)) },
      },
    ],
  },
});
