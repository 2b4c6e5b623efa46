import { defineModule } from "../../engine/modules/module.ts";
import { isList, type ValueMap } from "../../engine/values.ts";
import { APPLY, kubectl } from "../api/kubectl.ts";
import { satisfies, textAt } from "../config/overrides.ts";
import { anyHost } from "../host/any-host.ts";
import { VIA } from "./arguments.ts";

const labelOf = (object: unknown) => `${textAt(object, "kind")}/${textAt(object, "metadata", "name")}`;

export const kubeObjects = defineModule({
  name: "kube_objects",
  summary: "Applies Kubernetes objects, unless they already have the given fields.",
  args: {
    objects: {
      type: "array",
      items: { type: "object", required: ["apiVersion", "kind", "metadata"] },
      description: "Whole objects. Lists in them are compared whole.",
    },
    via: VIA,
  },
  required: ["objects", "via"],
  async plan({ objects, via }, task) {
    const host = anyHost(task, via);
    const list = { apiVersion: "v1", kind: "List", items: objects };
    const reply = await kubectl(
      host,
      "read the objects",
      ["get", "--ignore-not-found", "-o=json", "-f", "-"],
      list,
    );
    const found = JSON.parse(reply || "{}") as ValueMap;
    const existing = (isList(found.items) ? found.items : [found]) as ValueMap[];
    const items = objects.filter((wanted) => !existing.some((actual) => satisfies(actual, wanted)));
    if (items.length === 0) return {};

    async function apply() {
      await kubectl(host, "apply the objects", APPLY, { ...list, items });
    }
    return { result: { applied: items.map(labelOf) }, change: { apply } };
  },
});
