import { isDeepStrictEqual } from "node:util";
import { defineModule } from "../../engine/modules/module.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import type { ValueMap } from "../../engine/values.ts";
import { CONFIG_MAPS, readConfigMap, type Configurations } from "../api/cluster.ts";
import { APPLY, kubectl, patch } from "../api/kubectl.ts";
import { RECORD, recordIn, recordOf, type Applied } from "../api/record.ts";
import { toYaml } from "../config/kubeadm.ts";
import { moveToEndpoint, strandedKubeconfigs } from "../host/endpoint.ts";
import { ADMIN_CONF, ENVIRONMENT } from "../host/paths.ts";
import { waitUntil } from "../waiting.ts";
import { anyHost } from "../host/any-host.ts";
import { TEXTS, TIMEOUT, VIA } from "./arguments.ts";

const ENDPOINT = {
  type: "string",
  pattern: "^[a-z0-9.-]+:\\d+$",
  description: "The API's HOST:PORT.",
} as const;

/** The kubeconfigs that joining nodes and kube-proxy get from the cluster. */
const PUBLISHED = [
  { namespace: "kube-public", name: "cluster-info", key: "kubeconfig" },
  { namespace: "kube-system", name: "kube-proxy", key: "kubeconfig.conf" },
];

type Update = {
  readonly namespace: string;
  readonly name: string;
  readonly key: string;
  readonly text: string;
};

async function endpointUpdates(api: Host, endpoint: string, former: readonly string[]): Promise<Update[]> {
  const updates: Update[] = [];
  for (const place of former.length > 0 ? PUBLISHED : []) {
    const before = (await readConfigMap(api, place.name, place.namespace))?.[place.key] ?? "";
    const text = before.replace(/(?<=server: https:\/\/)\S+/, (server) =>
      former.includes(server) ? endpoint : server,
    );
    if (text !== before) updates.push({ ...place, text });
  }
  return updates;
}

export const kubeConfigMaps = defineModule({
  name: "kube_config_maps",
  summary:
    "Stores configuration in kubeadm's ConfigMaps, restarts kube-proxy for its own, and records the settings.",
  args: {
    configurations: {
      type: "object",
      description: "Those of `cluster`, `kubelet` and `kubeProxy` that change.",
    },
    applied: { type: "object", description: "The settings to record." },
    endpoint: ENDPOINT,
    via: VIA,
    timeout: TIMEOUT,
  },
  required: ["configurations", "applied", "endpoint", "via"],
  async plan({ endpoint, via, timeout, ...args }, task) {
    const api = anyHost(task, via);
    const applied = JSON.parse(JSON.stringify(args.applied)) as Applied;
    const record = await readConfigMap(api, RECORD);
    const last = record && recordIn(record);
    const stored = Object.entries(args.configurations).map(([which, document]) => ({
      namespace: "kube-system",
      ...CONFIG_MAPS[which as keyof Configurations],
      text: toYaml(document as ValueMap),
    }));
    const moves = await endpointUpdates(api, endpoint, applied.former_endpoints);
    // kubeadm's own goes last: until then, a rerun still sees that the endpoint is changing.
    const updates = [...moves, ...stored.toReversed()];
    if (updates.length === 0 && isDeepStrictEqual(last, applied)) return {};

    const writeRecord = (value: Applied) => kubectl(api, "record the settings", APPLY, recordOf(value));
    async function apply() {
      const probe = sh`${ENVIRONMENT}; kubectl --kubeconfig ${ADMIN_CONF} --server https://${endpoint} --request-timeout 5s get --raw /readyz`;
      const reach = () => runOrFail(api, "reach it", probe).then(() => undefined);
      if (moves.length > 0)
        await waitUntil(`the endpoint ${endpoint}`, reach, task, timeout, "No node has been moved to it.");
      // Until the end, the record keeps the old settings, so that a rerun repeats what is missing.
      const interim = {
        ...applied,
        kubeadm_cluster_config: {},
        kubelet_config: {},
        kube_proxy_config: {},
        ...last,
      };
      await writeRecord({
        ...interim,
        former_endpoints: applied.former_endpoints,
        former_configurations: applied.former_configurations,
        restarts_proxy: restartsProxy,
      });
      for (const { namespace, name, key, text } of updates) {
        await patch(api, `update the ConfigMap ${name}`, ["--namespace", namespace, "configmap", name], {
          data: { [key]: text },
        });
      }
      if (restartsProxy) {
        const rollout = (...words: string[]) =>
          kubectl(api, "restart kube-proxy", [
            "--namespace=kube-system",
            "rollout",
            ...words,
            "daemonset/kube-proxy",
          ]);
        await rollout("restart");
        const progress = async () =>
          (await rollout("status", "--watch=false")).includes("successfully")
            ? undefined
            : "its pods are being replaced";
        await waitUntil(
          "kube-proxy",
          progress,
          task,
          timeout,
          "See `kubectl -n kube-system logs daemonset/kube-proxy`.",
        );
      }
      await writeRecord(applied);
    }
    const restartsProxy =
      last?.restarts_proxy === true || updates.some(({ name }) => name === CONFIG_MAPS.kubeProxy.name);
    return { result: { updated: updates.map(({ name }) => name) }, change: { apply } };
  },
});

export const kubeEndpoint = defineModule({
  name: "kube_endpoint",
  summary:
    "Points the host's kubeconfigs that use a former endpoint at the present one, and restarts kubelet.",
  args: { endpoint: ENDPOINT, former: { ...TEXTS, description: "The endpoints that it replaces." } },
  required: ["endpoint", "former"],
  async plan({ endpoint, former }, { host }) {
    const files = former.length > 0 ? await strandedKubeconfigs(host, former) : [];
    return files.length > 0
      ? { result: { files }, change: { apply: () => moveToEndpoint(host, files, endpoint) } }
      : {};
  },
});
