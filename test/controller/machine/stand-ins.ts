// Machines whose playbooks only leave word over SSH. The API server doubles as their cluster's.
import { CLUSTER, CONFIG_MAP, MACHINE, NODE } from "../harness.ts";

const OPERATIONS = ["add_node", "upgrade", "reconfigure", "renew_certs", "delete_node", "reset"];

export const nodeName = (tenant, host) => `${tenant.namespace}-${host}`;

/** Creates the KeelsonCluster `prod`. Its control planes hand out the kubeconfig in the variable `admin_conf`. */
export async function createCluster(tenant, spec = {}) {
  const node = { name: nodeName(tenant, "{{inventory_hostname}}"), address: "192.0.2.1" };
  const playbook = (operation) => [
    {
      hosts: "all",
      gather_facts: false,
      tasks: [
        { ...tenant.step(operation), ignore_unreachable: "{{default allow_unreachable false}}" },
        { set_fact: { kube_host: { node } } },
        {
          fetch: { src: "{{admin_conf}}", dest: "{{kubeconfig_path}}", flat: true },
          when: !["delete_node", "reset"].includes(operation),
          run_once: true,
        },
      ],
    },
  ];
  if (!(await tenant.get(CONFIG_MAP, "stand-ins"))) {
    await tenant.configMap(
      "stand-ins",
      Object.fromEntries(OPERATIONS.map((name) => [`${name}.yml`, playbook(name)])),
    );
  }
  const { name = "prod", ...rest } = spec;
  return tenant.create(CLUSTER, name, {
    version: "1.33.4",
    inventoryRef: { name: "rack" },
    project: { configMapRef: { name: "stand-ins" } },
    playbooks: Object.fromEntries(OPERATIONS.map((name) => [name, `${name}.yml`])),
    retry: { limit: 0, delay: "1s" },
    ...rest,
    vars: { admin_conf: tenant.server.kubeconfig, ...spec.vars },
  });
}

export const createMachine = (tenant, name, role, host, spec = {}) =>
  tenant.create(MACHINE, name, {
    clusterRef: { name: "prod" },
    role,
    hostSelector: host && { names: [host] },
    ...spec,
  });

/** Does what kubelet would. */
export async function reportNode(tenant, host, ready = true, others = []) {
  const name = { name: nodeName(tenant, host) };
  if (!(await tenant.api.get(NODE, name))) await tenant.api.create(NODE, { metadata: name });
  const conditions = [
    { type: "Ready", status: ready ? "True" : "False", message: ready ? "" : "PLEG is not healthy" },
    ...others,
  ];
  await tenant.api.patchStatus(NODE, name, { status: { conditions } });
}

/** A cluster with a machine for each entry of `roles`, on node1, node2 and so on, once all are Ready. */
export async function readyCluster(tenant, roles = { cp: "ControlPlane", worker: "Worker" }, spec = {}) {
  await createCluster(tenant, spec);
  for (const [index, [name, role]] of Object.entries(roles).entries()) {
    await reportNode(tenant, `node${index + 1}`);
    await createMachine(tenant, name, role, `node${index + 1}`);
  }
  for (const name of Object.keys(roles)) await tenant.reason(MACHINE, name, "Ready", "NodeReady");
  return tenant;
}
