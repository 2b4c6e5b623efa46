import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { clusterOf, planFor } from "./support.ts";

describe("renew_certs's plan", () => {
  const lasting = (days) => ({
    state: {
      certificates: [
        {
          name: "/etc/kubernetes/pki/apiserver.crt",
          expires: new Date(Date.now() + days * 86_400_000).toISOString(),
        },
      ],
    },
  });

  it("renews an expired control plane before it restarts any that serves", async () => {
    const { steps } = await planFor(
      "renew_certs",
      clusterOf({ cp1: lasting(9), cp2: lasting(9), cp3: { ...lasting(-1), member: { healthy: false } } }),
    );
    assert.deepEqual(
      steps.map((step) => step.split(",")[0]),
      ["cp3: renew what has expired", "cp1"],
    );
  });

  it("restarts none that etcd's quorum needs", async () => {
    const cluster = clusterOf({
      cp1: lasting(9),
      cp2: lasting(300),
      cp3: { ...lasting(300), member: { healthy: false } },
    });
    assert.match(
      (await planFor("renew_certs", { ...cluster, vars: { renew_within_days: 30 } })).refusal,
      /^cp1: etcd would have no quorum[^\n]*$/,
    );
  });
});

describe("reconfigure's plan", () => {
  const refusalOf = async (nodes, options) =>
    (await planFor("reconfigure", { ...clusterOf(nodes), ...options })).refusal;

  it("changes nothing that the cluster shares from workers alone", async () => {
    const options = { vars: { kubelet_config: { maxPods: 9 } }, limit: ["w"] };
    assert.match(
      await refusalOf({ cp1: {}, w: {} }, options),
      /whole cluster's maxPods. Add a control plane/,
    );
  });

  it("keeps the virtual IP that nodes use, and flags that a host has of its own", async () => {
    assert.match(
      await refusalOf({ cp1: {} }, { vars: { control_plane_vip: "192.0.2.101" } }),
      /so it cannot change/,
    );
    const w = { state: { kubeletArgsFile: "/etc/default/kubelet" }, vars: { kubelet_extra_args: { v: 1 } } };
    assert.match(
      await refusalOf({ cp1: {}, w }),
      /w: kubelet_extra_args would replace the flags in \/etc\/default\/kubelet/,
    );
  });
});
