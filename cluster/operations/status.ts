import { addressOf, isControlPlane, isReady, type KubeNode } from "../api/nodes.ts";
import { desiredOf, driftOf, labelDriftOf } from "../preflight/drift.ts";
import { nodeOf, requireMembers } from "../preflight/members.ts";
import { onEach, type Running, type SurveyedHost } from "../preflight/survey.ts";
import { describeProblems, Findings } from "../problems.ts";
import { memberOf } from "../rules/etcd.ts";
import { contradictions } from "../rules/running.ts";
import { plainVersion } from "../rules/skew.ts";
import { never, type Operation } from "./operation.ts";

function nodeReport(
  host: SurveyedHost | undefined,
  node: KubeNode | undefined,
  running?: Running,
  drift?: readonly string[],
) {
  const name = node?.metadata.name ?? host?.settings?.node_name ?? host?.name ?? "";
  const { state } = host ?? {};
  const controlPlane = node ? isControlPlane(node) : host?.controlPlane;
  const apiServer = running?.pods.find((pod) => pod.node === name && pod.component === "kube-apiserver");
  return {
    name,
    /** Null for a Node that the inventory, or the limit, lacks. */
    host: host?.name ?? null,
    role: controlPlane ? "control-plane" : "worker",
    address: (node && addressOf(node)) ?? null,
    reachable: host ? state !== undefined : null,
    /** Null without a Node. */
    ready: node ? isReady(node) : null,
    cordoned: node?.spec?.unschedulable ?? false,
    kubelet: plainVersion(node?.status?.nodeInfo?.kubeletVersion) ?? state?.kubeletVersion ?? null,
    apiServer: state?.manifestVersions[0] ?? apiServer?.version ?? null,
    containerd: state?.containerd?.version ?? null,
    etcd: (running && memberOf(running.members, { name })?.id) ?? null,
    certificates: state?.certificates.toSorted((a, b) => a.expires.localeCompare(b.expires)) ?? [],
    unfinished: state?.begun.filter((name) => !name.includes("-")) ?? [],
    /** Null where it could not be worked out. */
    drift: drift ?? null,
  };
}

export type StatusReport = {
  readonly format: 1;
  /** Every Node is Ready, every etcd member healthy, and there is no problem. */
  readonly healthy: boolean;
  readonly cluster: {
    readonly name: string;
    readonly version: string;
    readonly endpoint: string;
    readonly drift: readonly string[];
  } | null;
  readonly nodes: readonly ReturnType<typeof nodeReport>[];
  readonly etcd: Running["members"];
  readonly problems: readonly string[];
};

export const status: Operation = {
  name: "status",
  needsApi: false,
  locks: never,
  async plan(found, _findings, probe) {
    // What would stop another operation is only news here.
    const findings = new Findings();
    const { running, settings } = found;
    const members = (await requireMembers(found, findings))?.members ?? [];
    const desired = running && settings && desiredOf(running, settings, found.folder);
    const driftByHost = new Map<string, string[]>();
    await onEach(
      desired ? members.filter(({ state }) => !state.begun.includes("upgrade")) : [],
      async (member) => {
        const drift =
          desired && (await findings.attempt([member.name], () => driftOf(member, desired, probe)));
        if (drift) driftByHost.set(member.name, [...drift.changes, ...labelDriftOf(member)]);
      },
    );

    const targeted = found.hosts.filter((host) => host.targeted);
    const listed = new Set(targeted.map((host) => nodeOf(running, host)));
    const nodes = [
      ...targeted.map((host) => nodeReport(host, nodeOf(running, host), running, driftByHost.get(host.name))),
      ...(probe.hasLimit ? [] : (running?.nodes ?? []))
        .filter((node) => !listed.has(node))
        .map((node) => nodeReport(undefined, node, running)),
    ];
    const problems = describeProblems(
      [...findings.problems, ...findings.warnings].map((problem) => ({
        ...problem,
        hint: problem.hint?.replace(/To go ahead.*/, "").trim(),
      })),
    );
    const report: StatusReport = {
      format: 1,
      healthy:
        problems.length === 0 &&
        nodes.every(({ ready }) => ready) &&
        !!running?.members.every(({ healthy }) => healthy),
      cluster: desired
        ? {
            name: settings.cluster_name,
            version: running.version,
            endpoint: running.endpoint,
            drift: [
              ...[...contradictions(settings, running)].map(({ message }) => message),
              ...Object.values(desired.changes).flat(),
            ],
          }
        : null,
      nodes,
      etcd: running?.members ?? [],
      problems,
    };
    return {
      hosts: {},
      headline: report.healthy ? "The cluster is healthy" : "The cluster is not healthy",
      steps: [],
      report,
    };
  },
};
