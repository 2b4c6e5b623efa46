import type { V1DeploymentSpec } from "@kubernetes/client-node";
import { LABELS, type Manifest } from "./manifest.ts";
import { CONTROL_PLANE_TOLERATION, CONTROLLER_ACCOUNT, keelsonContainer, POD_SECURITY } from "./pod.ts";

export interface Installation {
  readonly namespace: string;
  readonly image: string;
  readonly replicas: number;
}

const POD_LABELS = { ...LABELS, "app.kubernetes.io/component": "controller" };

/** Serves /healthz, /readyz and /metrics. */
const PORT = { name: "http", containerPort: 8080 };

// The request covers the controller and a few runs of the usual 100 MiB. The limit lies above ten runs at their cap
// of 512 MiB, because at the limit the kernel kills the whole container: one namespace's runs would end everyone's.
// There is no CPU limit, since a throttled leader could lose its Lease.
const RESOURCES = { requests: { cpu: "100m", memory: "512Mi" }, limits: { memory: "6Gi" } };

const probe = (path: string) => ({ httpGet: { path, port: PORT.name }, timeoutSeconds: 5 });

const SPREAD = {
  weight: 100,
  podAffinityTerm: { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: POD_LABELS } },
};

export const deployment = ({ namespace, image, replicas }: Installation): Manifest => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "keelson-controller", namespace, labels: POD_LABELS },
  spec: {
    replicas,
    selector: { matchLabels: POD_LABELS },
    template: {
      metadata: { labels: POD_LABELS },
      spec: {
        serviceAccountName: CONTROLLER_ACCOUNT,
        securityContext: POD_SECURITY,
        enableServiceLinks: false,
        terminationGracePeriodSeconds: 30,
        tolerations: [CONTROL_PLANE_TOLERATION],
        affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [SPREAD] } },
        containers: [
          {
            ...keelsonContainer(image, ["controller", `--image=${image}`]),
            ports: [PORT],
            // A restart interrupts every confined run, so a busy node gets a minute.
            livenessProbe: { ...probe("/healthz"), periodSeconds: 10, failureThreshold: 6 },
            readinessProbe: { ...probe("/readyz"), periodSeconds: 5 },
            resources: RESOURCES,
          },
        ],
      },
    },
  } satisfies V1DeploymentSpec,
});
