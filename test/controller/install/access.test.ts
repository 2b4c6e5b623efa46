import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { deployment } from "../../../controller/install/deployment.ts";
import { asYaml } from "../../../controller/install/manifests.ts";
import { runnerAccess } from "../../../controller/install/rbac.ts";
import { APPLY, INSTALLATION, installed } from "./installed.ts";

const TENANT = "install-access";
const OWN = INSTALLATION.namespace;

describe("the installation", () => {
  let server;

  before(async function () {
    this.timeout(600_000);
    server = await installed();
    const labels = Object.fromEntries(
      ["enforce", "warn"].map((mode) => [`pod-security.kubernetes.io/${mode}`, "restricted"]),
    );
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: TENANT, labels } };
    await server.mustRun(APPLY, asYaml([namespace, ...runnerAccess(TENANT)]));
  });

  /** Asks what `kubectl auth can-i` asks. A request reads "VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAMESPACE [NAME]]". */
  async function allowedOf(account, requests) {
    const reviews = requests.map((request) => {
      const [verb, target, namespace, name] = request.split(" ");
      const [, resource, group, subresource] = /^(\w+)\.?([^/]*)\/?(.*)$/.exec(target);
      const resourceAttributes = { verb, group, resource, subresource, namespace, name };
      const groups = ["system:serviceaccounts", "system:authenticated"];
      const spec = { user: `system:serviceaccount:${account}`, groups, resourceAttributes };
      return { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview", spec };
    });
    const answers = await server.mustRun(
      ["create", "-f-", "--validate=false", "-o", "jsonpath={.status.allowed} "],
      asYaml(reviews),
    );
    assert.equal(answers.split(" ").length, requests.length);
    return requests.filter((_, index) => answers.split(" ")[index] === "true");
  }

  it("gives the controller what it needs, and nothing that would widen its reach", async () => {
    const needed = [
      "watch playbooks.keelson.dev",
      "watch jobs.batch",
      `patch keelsonmachines.keelson.dev/status ${TENANT} a`,
      `create hostclaims.keelson.dev ${TENANT}`,
      `get secrets ${TENANT} a`,
      `create events ${TENANT}`,
      `get serviceaccounts ${TENANT} keelson-runner`,
      "create leases.coordination.k8s.io kube-system",
      "patch leases.coordination.k8s.io kube-system keelson-controller",
      `delete pods ${OWN} a`,
    ];
    const withheld = [
      ...["list", "watch", "deletecollection"].flatMap((verb) => [
        `${verb} secrets ${TENANT}`,
        `${verb} configmaps ${OWN}`,
      ]),
      `get serviceaccounts ${TENANT} default`,
      `create serviceaccounts ${TENANT}`,
      `create serviceaccounts/token ${TENANT} keelson-runner`,
      `impersonate serviceaccounts ${TENANT} keelson-runner`,
      `create pods ${OWN}`,
      `create pods/exec ${OWN} a`,
      `delete pods ${TENANT} a`,
      `patch jobs.batch ${TENANT} a`,
      `patch deployments.apps ${OWN} keelson-controller`,
      "patch leases.coordination.k8s.io kube-system other",
      `patch leases.coordination.k8s.io ${TENANT} keelson-controller`,
      `delete inventories.keelson.dev ${TENANT} a`,
      `delete keelsonclusters.keelson.dev ${TENANT} a`,
      `create rolebindings.rbac.authorization.k8s.io ${TENANT}`,
      "patch customresourcedefinitions.apiextensions.k8s.io",
      "patch nodes",
      "delete namespaces",
    ];
    assert.deepEqual(await allowedOf(`${OWN}:keelson-controller`, [...needed, ...withheld]), needed);
  });

  it("lets a runner get and patch its namespace's Secrets, and no more", async () => {
    const needed = [`get secrets ${TENANT} a`, `patch secrets ${TENANT} a`];
    const withheld = [
      ...["list", "create", "delete"].map((verb) => `${verb} secrets ${TENANT}`),
      `get secrets ${OWN} a`,
      `get configmaps ${TENANT} a`,
      `patch playbooks.keelson.dev/status ${TENANT} a`,
    ];
    assert.deepEqual(await allowedOf(`${TENANT}:keelson-runner`, [...needed, ...withheld]), needed);
  });

  it("has a pod that the restricted level admits, and that a drain may evict", async () => {
    const { spec } = deployment(INSTALLATION).spec.template;
    const admit = (changes) => {
      const metadata = { name: "controller", namespace: TENANT };
      const pod = {
        apiVersion: "v1",
        kind: "Pod",
        metadata,
        spec: { ...spec, serviceAccountName: "keelson-runner", ...changes },
      };
      return server.mustRun([...APPLY, "--dry-run=server", "-o", "json"], asYaml([pod]));
    };
    const { volumes } = JSON.parse(await admit({})).spec;
    assert.deepEqual(
      volumes.filter(({ emptyDir }) => emptyDir),
      [],
    );
    await assert.rejects(admit({ securityContext: {} }), /violates PodSecurity "restricted/);
  });
});
