import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import type { Metrics } from "./metrics.ts";

export interface EndpointOptions {
  /** Undefined means every address. */
  readonly address: string | undefined;
  readonly port: number;
  readonly metrics: Metrics;
  readonly isReady: () => boolean;
}

export interface Endpoints {
  readonly port: number;
  readonly close: () => Promise<void>;
}

type Answer = readonly [status: number, body: string, contentType?: string];

async function answer(path: string | undefined, { metrics, isReady }: EndpointOptions): Promise<Answer> {
  if (path === "/healthz") return [200, "ok\n"];
  if (path === "/readyz") return isReady() ? [200, "ok\n"] : [503, "not ready\n"];
  if (path === "/metrics") return [200, await metrics.registry.metrics(), metrics.registry.contentType];
  return [404, "Try /healthz, /readyz or /metrics\n"];
}

/** Serves /healthz, /readyz and /metrics. */
export async function serveEndpoints(options: EndpointOptions): Promise<Endpoints> {
  const server = createServer((request, response) => {
    void answer(request.url?.split("?")[0], options)
      .catch((error): Answer => [500, `${messageOf(error)}\n`])
      .then(([status, body, type = "text/plain"]) =>
        response.writeHead(status, { "content-type": type }).end(body),
      );
  });
  await once(server.listen(options.port, options.address), "listening").catch((error) => {
    throw new KeelsonError(`Cannot serve health checks and metrics: ${messageOf(error)}`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
