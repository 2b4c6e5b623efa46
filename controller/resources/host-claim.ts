import type { KubeObject } from "../runtime/objects.ts";
import { IMMUTABLE, object, resource, text, type TypeOf } from "./schema.ts";

const SPEC = object(
  "Who has which host.",
  {
    inventory: { ...text("The Inventory."), ...IMMUTABLE },
    host: { ...text("The host's name there."), ...IMMUTABLE },
    machine: { ...text("The KeelsonMachine that has it, or had it last."), ...IMMUTABLE },
    quarantine: text("Why the host may still hold a node. Clean it, then delete this claim."),
  },
  ["inventory", "host", "machine"],
);

export interface HostClaim extends KubeObject {
  readonly spec: TypeOf<typeof SPEC>;
}

export const HOST_CLAIM = resource<HostClaim>({
  kind: "HostClaim",
  plural: "hostclaims",
  shortNames: ["khc"],
  description:
    "A machine's hold on a host. The controller creates it under a name that follows from the host, so a host has only one.",
  spec: SPEC,
  columns: ["Inventory", "Host", "Machine", "Quarantine"].map((name) => ({
    name,
    type: "string",
    jsonPath: `.spec.${name.toLowerCase()}`,
  })),
});
