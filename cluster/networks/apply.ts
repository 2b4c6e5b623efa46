import type { TaskContext } from "../../engine/modules/module.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { APPLY, kubectlScript } from "../api/kubectl.ts";
import { textAt } from "../config/overrides.ts";
import { waitUntil } from "../waiting.ts";
import { streamOf, type Manifest } from "./manifests.ts";

const DEFINITION = "CustomResourceDefinition";

/** Namespaces and definitions go first, since other objects need them. The rest keep their order. */
export async function applyManifests(
  api: Host,
  manifests: readonly Manifest[],
  task: Pick<TaskContext, "progress" | "signal">,
  timeout: number,
): Promise<void> {
  async function apply(some: readonly Manifest[]) {
    if (some.length > 0)
      await runOrFail(api, "apply the pod network", kubectlScript(APPLY), { stdin: streamOf(some) });
  }
  const goesFirst = ({ object }: Manifest) => object.kind === "Namespace" || object.kind === DEFINITION;
  const rest = manifests.filter((manifest) => !goesFirst(manifest));
  await apply(manifests.filter(goesFirst));

  const used = manifests.flatMap(({ object }) => {
    const isUsed =
      object.kind === DEFINITION &&
      rest.some((other) => other.object.kind === textAt(object, "spec", "names", "kind"));
    return (isUsed && textAt(object, "metadata", "name")) || [];
  });
  async function unserved() {
    // Its status says whether every API answered, ours or not.
    const served = (await api.run(kubectlScript(["api-resources", "--output=name"]))).stdout
      .toString()
      .split("\n");
    const name = used.find((name) => !served.includes(name));
    return name && `the API does not serve ${name}`;
  }
  if (used.length > 0) await waitUntil("the network's definitions", unserved, task, timeout);
  await apply(rest);
}
