import type { KubeObject } from "../runtime/objects.ts";
import { IMMUTABLE, object, oneOf, resource, text, type TypeOf } from "./schema.ts";

const SPEC = object(
  "Who has which host.",
  {
    inventory: { ...text("The Inventory."), ...IMMUTABLE },
    host: { ...text("The host's name there."), ...IMMUTABLE },
    machine: { ...text("The KeelsonMachine that has it, or had it last."), ...IMMUTABLE },
    machineUid: text("That machine's uid."),
    role: oneOf("Its role.", ["ControlPlane", "Worker"]),
    record: text("A copy of its record, in case an edit drops that."),
    quarantine: text("Why the host may still hold a node. Clean it, then delete this claim."),
    removedFrom: text(
      "The KeelsonCluster that it left while unreachable. The controller cleans it when it answers.",
    ),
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
    "A machine's hold on a host. The controller creates it under a name that follows from the host's address, so a host has only one.",
  spec: SPEC,
  columns: ["Inventory", "Host", "Machine", "Quarantine"].map((name) => ({
    name,
    type: "string",
    jsonPath: `.spec.${name.toLowerCase()}`,
  })),
});
