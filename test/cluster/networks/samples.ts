// Small stand-ins for upstream's files, with the names that Keelson looks for in those.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { networkNeeds } from "../../../cluster/networks/pins.ts";
import { scratch } from "../../support/scratch.ts";
import { bundleFolder, hostState, sha256 } from "../fixtures.ts";
import { planFor } from "../operations/support.ts";

/** add_node's plan for one bare host. */
export const newCluster = (vars) =>
  planFor("add_node", {
    hosts: [{ name: "cp", state: hostState(1) }],
    vars: { kube_version: "1.34.3", kubeconfig_path: join(scratch(), "config"), ...vars },
  });

/** A bundle that also has these contents, by component, and the images of the first. */
export async function bundleWith(contents, edit = (_manifest) => {}) {
  const { files, images } = await networkNeeds(Object.keys(contents)[0], "amd64");
  const folder = bundleFolder((manifest) => {
    for (const { component, version } of files.filter(({ component }) => component in contents)) {
      manifest.files.push({
        component,
        version,
        arch: "amd64",
        path: component,
        sha256: sha256(contents[component]),
      });
    }
    manifest.images.push(...images.map((name) => ({ ...manifest.images[0], name })));
    edit(manifest);
  });
  for (const [component, content] of Object.entries(contents))
    writeFileSync(join(folder, component), content);
  return folder;
}

const daemonSet = (name, container, env = "[]") => `
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: ${name}, namespace: kube-system }
spec:
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec:
      containers: [{ name: other, image: other }, { name: ${container}, image: sample, env: ${env} }]
      volumes: [{ name: files, configMap: { name: files, defaultMode: 0644 } }]
`;

export const FLANNEL = `
apiVersion: v1
kind: ConfigMap
metadata: { name: kube-flannel-cfg, namespace: kube-system }
data: { net-conf.json: '{"Network": "10.1.0.0/16", "Backend": {"Type": "vxlan"}}' }
---${daemonSet("kube-flannel-ds", "kube-flannel")}`;

export const CALICO = daemonSet(
  "calico-node",
  "calico-node",
  "[{ name: IP, value: autodetect }, { name: CALICO_IPV4POOL_VXLAN, value: CrossSubnet }]",
);

export const CILIUM_CHART = {
  "cilium/Chart.yaml": "{ apiVersion: v2, name: cilium, version: 0.0.1 }",
  "cilium/templates/config.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: { name: cilium-config, namespace: {{ .Release.Namespace }} }
data:
  ipam: {{ .Values.ipam.mode }}
  digests: "{{ .Values.image.useDigest }}"
  kubernetes: {{ .Capabilities.KubeVersion.Version }}
`,
};

/** Each object comes before the one that it needs. */
export const ownNetwork = (size) => ({
  "net/pool.yml": `\ufeff# Saved on Windows\r
apiVersion: net.test/v1\r
kind: Pool\r
metadata: { name: pods, namespace: net }\r
spec: { size: ${size}, note: "{{ not a template }}", since: 2027-01-04, at: 1:30 }\r
--- # the rest\r
{ apiVersion: v1, kind: Namespace, metadata: { name: net } }`,
  "net/definitions.json": JSON.stringify({
    apiVersion: "v1",
    kind: "List",
    items: [
      {
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: "pools.net.test" },
        spec: {
          group: "net.test",
          scope: "Namespaced",
          names: { kind: "Pool", plural: "pools" },
          versions: [
            {
              name: "v1",
              served: true,
              storage: true,
              schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
            },
          ],
        },
      },
    ],
  }),
});
