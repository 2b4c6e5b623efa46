import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { Api } from "../../../controller/runtime/api.ts";
import { CONFIG_MAP } from "../../../controller/runtime/kinds.ts";
import { openLog } from "../../../controller/runtime/log.ts";
import { outputOf, waitFor } from "../../lab/commands.ts";
import { sharedApiServer } from "../api-server.ts";

export const NAMESPACE = { apiVersion: "v1", kind: "Namespace", plural: "namespaces" };
export const WIDGET = { apiVersion: "test.keelson.dev/v1", kind: "Widget", plural: "widgets" };

export const eventually = (condition) => waitFor(String(condition), condition, 25);

/** A log, and the entries that it has written. */
export function recordingLog() {
  const entries = [];
  return { entries, log: openLog("info", { write: (line) => entries.push(JSON.parse(line)) }) };
}

let widgets;

async function defineWidgets({ kubectl, api }) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  await api.create(
    {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      plural: "customresourcedefinitions",
    },
    {
      metadata: { name: "widgets.test.keelson.dev" },
      spec: {
        group: "test.keelson.dev",
        scope: "Namespaced",
        names: { kind: WIDGET.kind, plural: WIDGET.plural },
        versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }],
      },
    },
  );
  outputOf("wait", await kubectl(["wait", "--for=condition=Established", "crd/widgets.test.keelson.dev"]));
}

/** Gives each test of the suite a namespace, a log and a signal that aborts when it ends. */
export function inNamespace() {
  const test = {};
  let ending;
  before(async function () {
    this.timeout(600_000);
    test.server = await sharedApiServer();
    await (widgets ??= defineWidgets(test.server));
  });
  beforeEach(async () => {
    ending = new AbortController();
    const namespace = `runtime-${randomUUID()}`;
    const kubeconfig = readFileSync(test.server.kubeconfig, "utf8");
    await test.server.api.create(NAMESPACE, { metadata: { name: namespace } });
    const named = (name) => ({ namespace, name });
    const api = Api.fromKubeconfig(kubeconfig);
    Object.assign(test, recordingLog(), {
      namespace,
      named,
      kubeconfig,
      api,
      /** Somebody else, whose writes no cache on `api` is told of. */
      other: test.server.api,
      signal: ending.signal,
      make: (name, metadata = {}, kind = CONFIG_MAP, through = api) =>
        through.create(kind, { metadata: { ...named(name), ...metadata } }),
    });
  });
  afterEach(() => ending.abort());
  return test;
}

/** An Api whose connections pass through a relay that can fail as networks do. */
export async function faultyLink({ server, kubeconfig, signal }) {
  const pairs = new Set();
  let isDown = false;
  const relay = createServer((near) => {
    if (isDown) return near.resetAndDestroy();
    const far = connect(Number(new URL(server.server).port), "127.0.0.1");
    const pair = [near, far];
    pairs.add(pair);
    for (const socket of pair) {
      socket.setNoDelay().on("error", () => {});
      socket.on("close", () => {
        pairs.delete(pair);
        for (const each of pair) each.destroy();
      });
    }
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");

  const link = {
    api: Api.fromKubeconfig(kubeconfig.replace(server.server, `https://127.0.0.1:${relay.address().port}`)),
    /** Resets the connections, and any new ones until `mend`. */
    cut() {
      isDown = true;
      for (const [near] of pairs) near.resetAndDestroy();
    },
    mend: () => (isDown = false),
    /** The present connections stay open and deliver nothing, until the result is called. */
    stall() {
      const stalled = [...pairs];
      for (const [near, far] of stalled) far.unpipe(near);
      return () => stalled.forEach(([near, far]) => far.pipe(near));
    },
  };
  signal.addEventListener("abort", () => {
    relay.close();
    link.cut();
  });
  return link;
}
