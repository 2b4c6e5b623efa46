import { stringify } from "yaml";
import { RESOURCES } from "../resources/index.ts";
import { definitionOf } from "./definitions.ts";
import { deployment, type Installation } from "./deployment.ts";
import type { Manifest } from "./manifest.ts";
import { controllerAccess } from "./rbac.ts";

export const definitions = (): Manifest[] => RESOURCES.map(definitionOf);

/** Everything that the controller needs, in an order in which it can be applied. */
export const manifests = (installation: Installation): Manifest[] => [
  ...definitions(),
  // No labels: the namespace may hold other things.
  { apiVersion: "v1", kind: "Namespace", metadata: { name: installation.namespace } },
  ...controllerAccess(installation.namespace),
  deployment(installation),
];

/** kubectl reads YAML 1.1, in which an unquoted `no` is not text. */
export const asYaml = (objects: readonly Manifest[]): string =>
  objects
    .map(
      (object) =>
        `---\n${stringify(object, { compat: "yaml-1.1", aliasDuplicateObjects: false, lineWidth: 0 })}`,
    )
    .join("");
