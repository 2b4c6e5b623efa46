import { CLUSTER_SETTINGS } from "../../cluster/settings.ts";
import type { KubeObject } from "../runtime/objects.ts";
import { PROJECT, VARS_FROM } from "./inputs.ts";
import { EXECUTOR } from "./playbook.ts";
import {
  conditionColumns,
  count,
  duration,
  flag,
  IMMUTABLE,
  kubernetesVersion,
  object,
  oneOf,
  reference,
  resource,
  rules,
  statusFields,
  text,
  variables,
  type TypeOf,
} from "./schema.ts";

const ENDPOINT = object("How the API is reached. More than one control plane needs `host` or `virtualIP`.", {
  host: { ...text("Your load balancer or DNS name, or a name for the virtual IP."), maxLength: 253 },
  port: { ...count("Its port. By default, 6443."), minimum: 1, maximum: 65_535 },
  virtualIP: { ...text(CLUSTER_SETTINGS.control_plane_vip.description), format: "ipv4" },
});

const NETWORK = object("The cluster's network. What is left out has the default of `add_node`.", {
  plugin: oneOf("The pod network.", CLUSTER_SETTINGS.pod_network.enum),
  podSubnet: { ...text(CLUSTER_SETTINGS.pod_subnet.description), format: "cidr" },
  serviceSubnet: { ...text(CLUSTER_SETTINGS.service_subnet.description), format: "cidr" },
});

const PLAYBOOKS = object("Playbooks in the project that machines run in place of the built-in ones.", {
  add_node: text("In place of `add_node`."),
  upgrade: text("In place of `upgrade`."),
  reconfigure: text("In place of `reconfigure`."),
  renew_certs: text("In place of `renew_certs`."),
  delete_node: text("In place of `delete_node`."),
  reset: text("In place of `reset`."),
});

const RETRY = object("What a machine does when a Playbook fails.", {
  limit: { ...count("How many times it tries again."), maximum: 100, default: 4 },
  delay: {
    ...duration("The wait before the first retry. It doubles each time, up to an hour."),
    default: "30s",
  },
});

const SPEC = object(
  "What the cluster is.",
  {
    version: kubernetesVersion("The Kubernetes version, such as `1.36.4`. Change it to upgrade."),
    inventoryRef: { ...reference("The Inventory that machines draw their hosts from."), ...IMMUTABLE },
    controlPlaneEndpoint: {
      ...ENDPOINT,
      ...rules({ rule: "!has(self.port) || has(self.host)", message: "port needs host" }),
    },
    network: NETWORK,
    adopt: flag("The cluster exists already, so no machine may create one."),
    paused: flag("Start nothing new for the cluster or its machines. Runs under way finish."),
    hibernated: flag("Take the machines of its worker pools out of the cluster. They keep their hosts."),
    vars: variables("Settings for every machine. They outrank the Inventory's."),
    varsFrom: VARS_FROM,
    project: PROJECT,
    playbooks: PLAYBOOKS,
    executor: EXECUTOR,
    timeout: { ...duration("How long each of a machine's Playbooks may run."), default: "1h" },
    retry: { ...RETRY, default: {} },
    workerWindow: {
      ...count("How many workers outside pools are upgraded or reconfigured at once."),
      minimum: 1,
      default: 1,
    },
  },
  ["version", "inventoryRef"],
);

const STATUS = object("How the cluster is doing.", {
  ...statusFields(
    "`Ready`: the API answers, and a control plane is Ready. `Initialized`: the cluster has been created or adopted. `KubeconfigAvailable`: its Secret is there and fresh. `Paused`.",
  ),
  phase: oneOf("Where it is in its life.", ["Pending", "Provisioning", "Provisioned", "Deleting"]),
  version: text("The oldest version among its control planes."),
  endpoint: text("The API's URL."),
  kubeconfigSecretRef: reference("The Secret whose key `value` is an administrator's kubeconfig."),
  machines: count("How many machines it has."),
  readyMachines: count("How many of them are Ready."),
});

export interface Cluster extends KubeObject {
  readonly spec: TypeOf<typeof SPEC>;
  readonly status?: TypeOf<typeof STATUS>;
}

export const CLUSTER = resource<Cluster>({
  kind: "KeelsonCluster",
  plural: "keelsonclusters",
  shortNames: ["kcl"],
  description: "A kubeadm cluster. Deleting it resets all its machines.",
  spec: SPEC,
  status: STATUS,
  columns: [
    { name: "Phase", type: "string", jsonPath: ".status.phase" },
    { name: "Version", type: "string", jsonPath: ".status.version" },
    { name: "Machines", type: "integer", jsonPath: ".status.machines" },
    { name: "Endpoint", type: "string", jsonPath: ".status.endpoint", priority: 1 },
    ...conditionColumns("Ready"),
  ],
});
