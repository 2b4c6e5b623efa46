import { GROUP, VERSION, type Resource } from "../resources/schema.ts";
import { LABELS, type Manifest } from "./manifest.ts";
import { schemaOf, type ApiSchema } from "./api-schema.ts";

const AGE = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

/** A CRD may not close an object with `additionalProperties: false`. */
function structural({ properties, required, items, additionalProperties, ...rest }: ApiSchema): ApiSchema {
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
        subresources: resource.status && { status: {} },
        additionalPrinterColumns: [...resource.columns, AGE],
        schema: { openAPIV3Schema: structural(schemaOf(resource)) },
      },
    ],
  },
});
