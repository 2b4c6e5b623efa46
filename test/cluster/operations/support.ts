// Plans operations for described clusters, with no host. The lab's tests carry such plans out.
import { operationNamed } from "../../../cluster/operations/index.ts";
import { withSettings } from "../../../cluster/preflight/survey.ts";
import { describeProblems, Findings } from "../../../cluster/problems.ts";
import { controlPlaneOf, hostState, workerOf } from "../fixtures.ts";

export const VIP = "192.0.2.100";
const COMPONENTS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

export const kubeNode = (
  name,
  number,
  { ready = "True", machineID = `machine-${number}`, version = "1.34.3", ...metadata } = {},
) => ({
  metadata: { name, ...metadata },
  status: {
    addresses: [{ type: "InternalIP", address: `192.0.2.${number}` }],
    conditions: [{ type: "Ready", status: ready }],
    nodeInfo: { machineID, kubeletVersion: `v${version}` },
  },
});

export const etcdMember = (name, number, changes = {}) => ({
  id: name,
  name,
  address: `192.0.2.${number}`,
  learner: false,
  leader: false,
  healthy: true,
  ...changes,
});

export const UNREACHABLE = (name) => ({ hosts: [name], message: "timed out", unreachable: true });

/** Runs an operation's planner. Each host is `{name, state, vars, ...}`; names that start with cp are control planes. */
export async function planFor(operation, { hosts, running, vars = {}, limit, probe = {} }) {
  const targeted = hosts.filter(({ name }) => limit?.includes(name) ?? true);
  const found = withSettings(
    {
      hosts: hosts
        .filter((host) => host.name.startsWith("cp") || targeted.includes(host))
        .map((host) => ({
          controlPlane: host.name.startsWith("cp"),
          worker: !host.name.startsWith("cp"),
          targeted: targeted.includes(host),
          connectedAs: host.name,
          ...host,
        })),
      running,
      apiFailures: [],
      given: new Map(targeted.map((host) => [host.name, { ...vars, ...host.vars }])),
      lock: { holder: "test", operation, hosts: [] },
      folder: "/",
    },
    running,
  );
  const findings = new Findings();
  findings.add(found.settingsProblems);
  const plan = await operationNamed(operation).plan(found, findings, {
    hasLimit: limit !== undefined,
    runName: (name) => `${name} -l ${limit?.join() ?? "all"}`,
    podsOn: async () => [],
    render: async () => ({ rendered: [], apiCertificate: "", unknownFields: [] }),
    clusterAnswers: async () => false,
    isAddressTaken: async () => false,
    ...probe,
  });
  const refusal = describeProblems(findings.problems).join("\n");
  return { ...(refusal ? {} : plan), refusal, warning: describeProblems(findings.warnings).join("\n") };
}

/**
 * A running cluster. `nodes` gives, by name, how each differs from a healthy member: `dead`, `bare`, `version`,
 * `kubelet`, `state`, `vars` or `metadata`. Addresses are 192.0.2.1 and up, in order.
 */
export function clusterOf(nodes, { version = "1.34.3", ...changes } = {}) {
  const all = Object.entries(nodes).map(([name, own], index) => ({
    name,
    number: index + 1,
    version,
    isControlPlane: name.startsWith("cp"),
    ...own,
  }));
  const listed = all.filter(({ unlisted }) => !unlisted);
  const controlPlanes = listed.filter(({ isControlPlane }) => isControlPlane);
  const stateOf = ({ number, bare, isControlPlane, version, kubelet = version, state }) =>
    hostState(number, {
      ...(!bare && {
        kubeadm: isControlPlane ? controlPlaneOf("A") : workerOf("A"),
        manifestVersions: isControlPlane ? [version, version, version] : [],
        kubeletVersion: kubelet,
        containerd: { version: "2.1.9", isOurs: true },
        hasOurPrograms: true,
      }),
      ...state,
    });
  return {
    hosts: all.map((node) => ({
      name: node.name,
      vars: node.vars,
      ...(node.dead ? { failure: UNREACHABLE(node.name) } : { state: stateOf(node) }),
    })),
    running: {
      version,
      endpoint: `${VIP}:6443`,
      caHash: "A",
      hasBuiltinNetwork: true,
      hasToken: () => false,
      via: controlPlanes.filter(({ dead, bare }) => !dead && !bare).map(({ name }) => name),
      applied: {
        pod_network: "builtin",
        control_plane_vip: VIP,
        kubeadm_cluster_config: {},
        kubelet_config: {},
        kube_proxy_config: {},
        former_endpoints: [],
      },
      configurations: {
        cluster: {
          clusterName: "kubernetes",
          kubernetesVersion: `v${version}`,
          controlPlaneEndpoint: `${VIP}:6443`,
          networking: { podSubnet: "10.244.0.0/16" },
        },
        kubelet: {},
      },
      nodes: listed.map(
        ({ name, number, dead, bare, version, kubelet = version, isControlPlane, metadata }) =>
          kubeNode(name, number, {
            ready: dead || bare ? "Unknown" : "True",
            version: kubelet,
            labels: isControlPlane ? { "node-role.kubernetes.io/control-plane": "" } : {},
            ...metadata,
          }),
      ),
      members: controlPlanes.map(({ name, number, dead, bare, member }) =>
        etcdMember(name, number, { healthy: !dead && !bare, ...member }),
      ),
      pods: controlPlanes.flatMap(({ name, version }) =>
        COMPONENTS.map((component) => ({ node: name, component, ready: true, version })),
      ),
      ...changes,
    },
  };
}
