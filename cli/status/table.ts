import type { StatusReport } from "../../cluster/operations/status.ts";
import { joinLines, oneLine, paint } from "../../engine/output/text.ts";

type NodeReport = StatusReport["nodes"][number];

const DAY_MS = 86_400_000;

function stateOf({ ready, cordoned, reachable }: NodeReport): string {
  const states = [ready === null ? "NoNode" : ready ? "Ready" : "NotReady"];
  return [...states, ...(cordoned ? ["Cordoned"] : []), ...(reachable === false ? ["Unreachable"] : [])].join(
    ",",
  );
}

const etcdStateOf = ({ healthy, leader, learner }: StatusReport["etcd"][number]) =>
  learner ? "learner" : !healthy ? "unhealthy" : leader ? "leader" : "healthy";

function certificatesOf({ certificates: [soonest] }: NodeReport, now: number): string {
  const left = soonest ? Date.parse(soonest.expires) - now : undefined;
  return left === undefined ? "-" : left < 0 ? "expired" : `${Math.floor(left / DAY_MS)}d`;
}

function columns(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widthOf = (column: number) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0);
  const widths = cells[0]?.map((_, column) => widthOf(column)) ?? [];
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ["", paint("bold", title), ...lines.map((line) => `  ${oneLine(line)}`)] : [];
}

export function statusTable(
  { cluster, nodes, etcd, problems, healthy }: StatusReport,
  now = Date.now(),
): string {
  const rows = nodes.map((node) => {
    const member = etcd.find(({ id }) => id === node.etcd);
    const versions = [node.kubelet, node.apiServer].map((version) => version ?? "-");
    return [
      node.name,
      node.role,
      stateOf(node),
      ...versions,
      member ? etcdStateOf(member) : "-",
      certificatesOf(node, now),
    ];
  });
  const [heading = "", ...lines] = columns([
    ["NODE", "ROLE", "STATE", "KUBELET", "API", "ETCD", "CERTS"],
    ...rows,
  ]);
  const strays = etcd.filter(({ id }) => !nodes.some((node) => node.etcd === id));
  const drift = [
    ...(cluster?.drift.length ? [`cluster: ${cluster.drift.join(", ")}`] : []),
    ...nodes.flatMap(({ name, drift }) => (drift?.length ? `${name}: ${drift.join(", ")}` : [])),
  ];
  const verdict = healthy ? paint("green", "healthy") : paint("red", "not healthy");
  return joinLines([
    cluster
      ? `${oneLine(`${cluster.name}: Kubernetes ${cluster.version} at ${cluster.endpoint}`)}, ${verdict}`
      : paint("red", "No API answers"),
    "",
    paint("bold", heading),
    ...lines,
    ...section(
      "Other etcd members",
      strays.map((member) => `${member.name} at ${member.address}: ${etcdStateOf(member)}`),
    ),
    ...section(
      "Unfinished; run it again",
      nodes.flatMap(({ name, unfinished }) => unfinished.map((what) => `${name}: ${what}`)),
    ),
    ...section(
      "Not in the inventory",
      nodes.filter(({ host }) => host === null).map(({ name }) => name),
    ),
    ...section("Differs from the inventory", drift),
    ...section("Problems", problems),
  ]);
}
