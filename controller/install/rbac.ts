import { LABELS, type Manifest } from "./manifest.ts";
import { CLUSTER_WIDE, FOR_LEASE, IN_OWN_NAMESPACE, OF_RUNNER, type Permission } from "./permissions.ts";
import { CONTROLLER_ACCOUNT, LEASE_NAMESPACE, RUNNER_ACCOUNT } from "./pod.ts";

const RBAC = "rbac.authorization.k8s.io";

interface Account {
  readonly name: string;
  readonly namespace: string;
}

const serviceAccount = (account: Account): Manifest => ({
  apiVersion: "v1",
  kind: "ServiceAccount",
  metadata: { ...account, labels: LABELS },
});

const ruleOf = ([group, resource, verbs, name]: Permission) => ({
  apiGroups: [group],
  resources: [resource],
  resourceNames: name && [name],
  verbs: verbs.split(" "),
});

/** A role and its binding. By default, they have the account's name and namespace. */
function grant(
  account: Account,
  kind: "Role" | "ClusterRole",
  permissions: readonly Permission[],
  { name, namespace } = account,
): Manifest[] {
  const apiVersion = `${RBAC}/v1`;
  const metadata = { name, ...(kind === "Role" && { namespace }), labels: LABELS };
  return [
    { apiVersion, kind, metadata, rules: permissions.map(ruleOf) },
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata,
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [{ kind: "ServiceAccount", ...account }],
    },
  ];
}

export function controllerAccess(namespace: string): Manifest[] {
  const account = { name: CONTROLLER_ACCOUNT, namespace };
  return [
    serviceAccount(account),
    ...grant(account, "ClusterRole", CLUSTER_WIDE),
    ...grant(account, "Role", IN_OWN_NAMESPACE),
    ...grant(account, "Role", FOR_LEASE, { name: `${CONTROLLER_ACCOUNT}-lease`, namespace: LEASE_NAMESPACE }),
  ];
}

/** What a namespace needs before its Playbooks can run as Jobs. */
export function runnerAccess(namespace: string): Manifest[] {
  const account = { name: RUNNER_ACCOUNT, namespace };
  return [serviceAccount(account), ...grant(account, "Role", OF_RUNNER)];
}
