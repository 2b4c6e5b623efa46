import { override } from "../../cluster/config/overrides.ts";
import { isList, isMap, type ValueMap } from "../../engine/values.ts";
import { CONTROL_PLANE_TOLERATION, keelsonContainer, POD_SECURITY, RUNNER_ACCOUNT } from "../install/pod.ts";
import { labelFrom, PLAYBOOK_LABEL } from "../names.ts";
import { PLAYBOOK, type Playbook } from "../resources/playbook.ts";
import type { Job } from "../runtime/kinds.ts";
import { beside, ownedBy, type Draft } from "../runtime/objects.ts";
import { recordOf } from "./record.ts";

export interface JobOptions {
  readonly image?: string;
  /** The administrator's additions to the pod's spec. Its one container is merged with ours. */
  readonly podSpec?: ValueMap;
}

/** For the Job and its mailbox. A run that hands over gets new ones. */
export function jobMetadata(playbook: Playbook) {
  const { name, uid } = playbook.metadata;
  const { handovers = 0 } = recordOf(playbook);
  return {
    ...beside(playbook, labelFrom(name.replaceAll(".", "-"), `-${uid.slice(0, 8)}-${handovers}`)),
    labels: { [PLAYBOOK_LABEL]: labelFrom(name) },
    ownerReferences: ownedBy(PLAYBOOK, playbook),
  };
}

/** Nothing in the pod comes from the Playbook but its name. */
export function jobFor(playbook: Playbook, { image = "", podSpec = {} }: JobOptions): Draft<Job> {
  const metadata = jobMetadata(playbook);
  const container = keelsonContainer(image, ["runner", metadata.name]);
  const [given] = isList(podSpec.containers) ? podSpec.containers : [];
  const added = isMap(given) ? given : {};
  const env = [...container.env, ...(isList(added.env) ? added.env : [])];
  const spec = {
    ...override({ securityContext: POD_SECURITY, tolerations: [CONTROL_PLANE_TOLERATION] }, podSpec),
    containers: [override(container, { ...added, env })],
    serviceAccountName: RUNNER_ACCOUNT,
    restartPolicy: "Never",
  };
  return { metadata, spec: { backoffLimit: 0, template: { metadata: { labels: metadata.labels }, spec } } };
}
