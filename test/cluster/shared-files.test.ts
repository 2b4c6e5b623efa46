import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { filesNamedBy } from "../../cluster/host/shared-files.ts";

describe("a control plane's shared files", () => {
  it("are those that its flags name, by their paths on the host, but no log and none that is the host's own", () => {
    const command = [
      "kube-apiserver",
      "--encryption-provider-config=/etc/kubernetes/pki/keys/config.yaml",
      "--audit-log-path=/etc/kubernetes/pki/audit.log",
      "--tls-cert-file=/etc/kubernetes/pki/apiserver.crt",
      "--audit-policy-file=/etc/kubernetes/pki-not/policy.yaml",
      "--oidc-ca-file",
      "/etc/kubernetes/pki/oidc.crt",
    ];
    const volumeMounts = [
      { name: "pki", mountPath: "/etc/kubernetes/pki" },
      { name: "keys", mountPath: "/etc/kubernetes/pki/keys/" },
    ];
    const volumes = [
      { name: "pki", hostPath: { path: "/etc/kubernetes/pki" } },
      { name: "keys", hostPath: { path: "/srv/keys" } },
    ];
    const manifest = JSON.stringify({ spec: { containers: [{ command, volumeMounts }], volumes } });
    assert.deepEqual(filesNamedBy(manifest), ["/srv/keys/config.yaml", "/etc/kubernetes/pki/oidc.crt"]);
  });
});
