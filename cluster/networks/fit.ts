// What Keelson changes in upstream's networks: their pod range, and the address by which they know a node.
import { KeelsonError } from "../../engine/errors.ts";
import { isList, toText, type Value, type ValueMap } from "../../engine/values.ts";
import { override, textAt, valueAt } from "../config/overrides.ts";
import { manifestOf, type Manifest } from "./manifests.ts";

type Edit = (object: ValueMap) => ValueMap;

const listAt = (root: Value, ...path: string[]) =>
  [valueAt(root, ...path)].filter(isList).flat() as ValueMap[];

const laidOutOtherwise = (what: string) =>
  new KeelsonError(`The network's manifest has no ${what}, so Keelson cannot fit it to the cluster`, {
    hint: "Fit it yourself, and use pod_network: manifests.",
  });

function edited(manifests: readonly Manifest[], kind: string, name: string, edit: Edit): Manifest[] {
  const target = manifests.find(
    ({ object }) => object.kind === kind && textAt(object, "metadata", "name") === name,
  );
  if (!target) throw laidOutOtherwise(`${kind} ${name}`);
  return manifests.with(manifests.indexOf(target), manifestOf(edit(target.object)));
}

const withVariables =
  (name: string, variables: Readonly<Record<string, ValueMap>>): Edit =>
  (daemonSet) => {
    const all = listAt(daemonSet, "spec", "template", "spec", "containers");
    const container = all.find((container) => container.name === name);
    if (!container) throw laidOutOtherwise(`container ${name}`);
    const env = [
      ...listAt(container, "env").filter(
        (variable) => !Object.hasOwn(variables, toText(variable.name ?? "")),
      ),
      ...Object.entries(variables).map(([name, source]) => ({ name, ...source })),
    ];
    const containers = all.with(all.indexOf(container), { ...container, env });
    return override(daemonSet, { spec: { template: { spec: { containers } } } });
  };

export function fitFlannel(manifests: readonly Manifest[], podSubnet: string): Manifest[] {
  const withRange = edited(manifests, "ConfigMap", "kube-flannel-cfg", (configMap) => {
    const upstream = textAt(configMap, "data", "net-conf.json");
    if (!upstream) throw laidOutOtherwise("net-conf.json");
    const fitted = { ...(JSON.parse(upstream) as ValueMap), Network: podSubnet };
    return override(configMap, { data: { "net-conf.json": JSON.stringify(fitted, null, 2) } });
  });
  // flanneld takes its flags from the environment too. Without --iface, it follows the default route.
  const variables = { FLANNELD_IFACE: { valueFrom: { fieldRef: { fieldPath: "status.hostIP" } } } };
  return edited(withRange, "DaemonSet", "kube-flannel-ds", withVariables("kube-flannel", variables));
}

export function fitCalico(manifests: readonly Manifest[], podSubnet: string): Manifest[] {
  const variables = {
    CALICO_IPV4POOL_CIDR: { value: podSubnet },
    // Upstream's CrossSubnet sends bare pod addresses within a subnet, which most clouds drop.
    CALICO_IPV4POOL_VXLAN: { value: "Always" },
    IP_AUTODETECTION_METHOD: { value: "kubernetes-internal-ip" },
  };
  return edited(manifests, "DaemonSet", "calico-node", withVariables("calico-node", variables));
}

/** Cilium reads both the range and the address from the Node. */
export function ciliumValues({ offline }: { readonly offline: boolean }): ValueMap {
  // A bundle's images are known by their tags, and have been verified already.
  const image = { useDigest: !offline };
  return {
    ipam: { mode: "kubernetes" },
    image,
    envoy: { image },
    // A second one would be Pending for ever in a cluster of one node.
    operator: { image, replicas: 1 },
    // The chart would make certificates for it that nothing renews.
    hubble: { enabled: false },
  };
}
