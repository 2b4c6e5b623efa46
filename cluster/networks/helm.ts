import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import type { ValueMap } from "../../engine/values.ts";
import { stage, stagedPath } from "../host/install.ts";
import { ENVIRONMENT, STAGED } from "../host/paths.ts";
import type { LocalFile } from "../plan.ts";

interface Release {
  readonly name: string;
  readonly helm: LocalFile;
  readonly chart: LocalFile;
  readonly kubernetes: string;
  readonly values: ValueMap;
}

/** A chart's manifests. Helm runs on the host, whose platform is known, reaches no API, and is not kept. */
export async function renderChart(
  host: Host,
  { name, helm, chart, kubernetes, values }: Release,
): Promise<string> {
  for (const file of [helm, chart]) await stage(host, file);
  const folder = `${STAGED}/helm`;
  const script = sh`${ENVIRONMENT}
    set -e
    trap ${sh`rm -rf ${folder} ${stagedPath(helm)} ${stagedPath(chart)}`.source} EXIT
    mkdir -p ${folder}
    cd ${folder}
    tar -xzf ${stagedPath(helm)} --strip-components=1 --no-same-owner
    HOME=$PWD ./helm template ${name} ${stagedPath(chart)} --namespace kube-system --kube-version ${kubernetes} --values -`;
  return (
    await runOrFail(host, `render the chart of ${name}`, script, { stdin: JSON.stringify(values) })
  ).toString();
}
