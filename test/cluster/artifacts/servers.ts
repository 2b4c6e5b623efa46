// Servers on loopback that stand in for upstream. Tests reach upstream's names only through `upstreamProxy`.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { start } from "../../support/cli.ts";
import { scratch } from "../../support/scratch.ts";

const NAMES = [
  "dl.k8s.io",
  "github.com",
  "api.github.com",
  "*.example.test",
  "registry.k8s.io",
  "registry-1.docker.io",
];

let made;
/** A self-signed certificate for upstream's names, which a child trusts through NODE_EXTRA_CA_CERTS. */
export function certificate() {
  if (made) return made;
  const [certPath, keyPath] = ["cert.pem", "key.pem"].map((name) => join(scratch(), name));
  const names = `subjectAltName=${NAMES.map((name) => `DNS:${name}`).join()}`;
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyPath];
  execFileSync(
    "openssl",
    ["req", "-x509", "-subj", "/CN=upstream", "-addext", names, "-out", certPath, ...key],
    { stdio: "pipe" },
  );
  return (made = { certPath, keyPath, cert: readFileSync(certPath), key: readFileSync(keyPath) });
}

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

export const serve = (handler) => listen(createServer(handler));

export async function freePort() {
  const { port, close } = await serve(() => {});
  close();
  return port;
}

/** Starts a program, and waits until it listens on a port or a socket's path. */
export async function daemon(argv, address) {
  const { child, done } = start(argv);
  const target = typeof address === "number" ? { port: address, host: "127.0.0.1" } : { path: address };
  while (child.exitCode === null) {
    const socket = connect(target);
    const isUp = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (isUp) return { stop: () => (child.kill(), done) };
    await sleep(25);
  }
  throw new Error(`${argv[0]} ended: ${(await done).stderr}`);
}

/** `files` maps HOST/PATH to contents, or to a handler. */
export const filesHandler = (files, requests, keyOf) => (request, response) => {
  const key = keyOf(request);
  requests.push(key);
  const file = files[key];
  if (typeof file === "function") file(request, response);
  else response.writeHead(file === undefined ? 404 : 200).end(file);
};

/** A proxy that leads the names in `ports` there, and every other name to an https server of `files`. */
export async function upstreamProxy(files, ports = {}) {
  const requests = [];
  const handler = filesHandler(files, requests, ({ headers, url }) => headers.host + url.replace(/\?.*/, ""));
  const origin = await listen(createTlsServer(certificate(), handler));
  const proxy = await listen(
    createServer((_request, response) => response.writeHead(403).end()).on("connect", ({ url }, client) => {
      const server = connect(ports[url.split(":")[0]] ?? origin.port, "127.0.0.1");
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.on("error", () => server.destroy()).pipe(server);
      server.on("error", () => client.destroy()).pipe(client);
    }),
  );
  const env = {
    PATH: process.env.PATH,
    HOME: scratch(),
    HTTPS_PROXY: proxy.url,
    NODE_EXTRA_CA_CERTS: certificate().certPath,
  };
  return { env, requests, close: () => [proxy, origin].forEach(({ close }) => close()) };
}

/** Does `work` with these proxy variables and no others. */
export async function withProxies(variables, work) {
  const clear = () =>
    Object.keys(process.env)
      .filter((name) => /_proxy$/i.test(name))
      .map((name) => {
        const entry = [name, process.env[name]];
        delete process.env[name];
        return entry;
      });
  const before = Object.fromEntries(clear());
  Object.assign(process.env, variables);
  try {
    return await work();
  } finally {
    clear();
    Object.assign(process.env, before);
  }
}
