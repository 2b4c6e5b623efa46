import type { KubeObject } from "../runtime/objects.ts";
import {
  conditionColumns,
  count,
  mapOf,
  object,
  oneOf,
  reference,
  resource,
  statusFields,
  text,
  texts,
  variables,
  type TypeOf,
} from "./schema.ts";

const GROUP = object("A group.", {
  hosts: texts("Its hosts, each of which is in `spec.hosts`."),
  children: texts("The groups inside it."),
  vars: variables("Variables for its hosts."),
});

const SPEC = object("The hosts, and how to reach them.", {
  credentialsRef: reference(
    "A Secret with `ssh-privatekey` or `password`, and `known_hosts`. It may also have `become-password`.",
  ),
  hostCredentials: mapOf("By host, a Secret to use in place of `credentialsRef`.", reference("A Secret.")),
  hostKeys: {
    ...oneOf(
      "`Known` accepts only the keys in `known_hosts`. `PinOnFirstContact` also records a new host's key, and holds it to that.",
      ["Known", "PinOnFirstContact"],
    ),
    default: "Known",
  },
  vars: variables("Variables for every host."),
  hosts: mapOf("The hosts by name, each with its variables, such as `ansible_host`. For none, write `{}`.", {
    ...variables("A host's variables."),
    nullable: true,
  }),
  groups: mapOf("The groups by name.", GROUP),
});

const COUNTS = object("How many hosts there are.", {
  hosts: count("In all."),
  free: count("In `free`."),
  claimed: count("In `claimed`."),
  quarantined: count("In `quarantined`."),
  unreachable: count("In `unreachable`."),
});

const STATUS = object("Which hosts are in use.", {
  ...statusFields("`Ready` is true if the spec is valid and its Secrets have credentials."),
  counts: COUNTS,
  free: texts("The hosts that a machine may claim."),
  claimed: mapOf("By host, the machine that has it.", { type: "string" }),
  quarantined: mapOf("By host, why no machine may have it until its HostClaim is deleted.", {
    type: "string",
  }),
  unreachable: mapOf(
    "The hosts that the last run to try could not reach.",
    text("When that was first seen."),
  ),
});

export interface Inventory extends KubeObject {
  readonly spec: TypeOf<typeof SPEC>;
  readonly status?: TypeOf<typeof STATUS>;
}

const counted = (name: string) =>
  ({ name, type: "integer", jsonPath: `.status.counts.${name.toLowerCase()}` }) as const;

export const INVENTORY = resource<Inventory>({
  kind: "Inventory",
  plural: "inventories",
  shortNames: ["inv"],
  description: "Hosts that Playbooks run on and machines draw from.",
  spec: SPEC,
  status: STATUS,
  columns: [
    ...["Hosts", "Free", "Claimed", "Quarantined", "Unreachable"].map(counted),
    ...conditionColumns("Ready"),
  ],
});
