// What the controller's pod and a Job's pod have in common.
import type { V1Container, V1PodSecurityContext, V1Toleration } from "@kubernetes/client-node";

export const CONTROLLER_ACCOUNT = "keelson-controller";
export const RUNNER_ACCOUNT = "keelson-runner";
export const LEASE_NAME = "keelson-controller";
/** Every cluster has it, so a controller finds the same Lease wherever it runs. */
export const LEASE_NAMESPACE = "kube-system";

/** The home of the image's user. */
export const HOME = "/home/keelson";

/** The image chooses the user, because ssh and git need one that is in its passwd file. */
export const POD_SECURITY = {
  runAsNonRoot: true,
  seccompProfile: { type: "RuntimeDefault" },
} satisfies V1PodSecurityContext;

export const CONTROL_PLANE_TOLERATION = {
  key: "node-role.kubernetes.io/control-plane",
  operator: "Exists",
  effect: "NoSchedule",
} satisfies V1Toleration;

const fromPod = (name: string, fieldPath: string) => ({ name, valueFrom: { fieldRef: { fieldPath } } });

/** Runs `keelson ARGS`. Its root is writable: a drain would need consent to evict a pod with an emptyDir. */
export const keelsonContainer = (image: string, args: readonly string[]) =>
  ({
    name: "keelson",
    image,
    imagePullPolicy: "IfNotPresent",
    // The kubelet would expand $(NAME).
    args: args.map((arg) => arg.replaceAll("$", () => "$$")),
    env: [
      fromPod("POD_NAME", "metadata.name"),
      fromPod("POD_NAMESPACE", "metadata.namespace"),
      fromPod("POD_UID", "metadata.uid"),
      fromPod("NODE_NAME", "spec.nodeName"),
      { name: "HOME", value: HOME },
    ],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    terminationMessagePolicy: "FallbackToLogsOnError",
  }) satisfies V1Container;
