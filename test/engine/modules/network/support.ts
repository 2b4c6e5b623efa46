import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { after, afterEach, describe } from "mocha";
import { fileModules } from "../../../../engine/modules/files/index.ts";
import { networkModules } from "../../../../engine/modules/network/index.ts";
import { runModule } from "../../../support/modules.ts";
import { ensurePackages } from "../../../support/packages.ts";
import { scratch } from "../../../support/scratch.ts";
import { busyboxFolder, folderOfPrograms } from "../commands/shells.ts";
import { shellHost } from "../files/support.ts";

ensurePackages({ curl: "curl", wget: "wget", openssl: "openssl" });

const keys = scratch();
/** One self-signed certificate serves as the authority, the server's and the client's. */
export const [CERTIFICATE, KEY] = [`${keys}/a:b c.pem`, `${keys}/key.pem`];
const REQUEST = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1";
execFileSync(
  "openssl",
  [...REQUEST.split(" "), "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", KEY, "-out", CERTIFICATE],
  { stdio: "ignore" },
);

const servers = [];
after(() => servers.forEach((server) => server.close().closeAllConnections()));

/** A server on loopback. `answer` gives a body or `[status, headers, body]`, or writes the response itself. */
export async function serve(answer, { secure = false, socket = "" } = {}) {
  const seen = [];
  async function listener(request, response) {
    const { method, url, headers } = request;
    const body = Buffer.concat(await request.toArray());
    seen.push({ method, url, headers, body, certified: request.socket.authorized });
    const given = await answer(seen.at(-1), response);
    if (given === undefined) return;
    const [status, fields, text] = Array.isArray(given) ? given : [200, {}, given];
    response.writeHead(status, fields).end(text);
  }
  const [cert, key] = [readFileSync(CERTIFICATE), readFileSync(KEY)];
  const server = secure
    ? createSecureServer({ cert, key, ca: cert, requestCert: true, rejectUnauthorized: false }, listener)
    : createServer(listener);
  servers.push(server);
  await once(server.listen(socket ? { path: socket } : { host: "127.0.0.1", port: 0 }), "listening");
  return { url: `${secure ? "https" : "http"}://127.0.0.1:${server.address().port}`, seen };
}

export const basic = (user, password) => `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;

/** Answers only to this user and password. */
export const guarded = (user, password, answer) => (request, response) =>
  request.headers.authorization === basic(user, password)
    ? answer(request, response)
    : [401, { "WWW-Authenticate": 'Basic realm="r"' }, "who?"];

/** The arguments of every process on this machine. */
export const processArguments = () =>
  readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, "utf8");
      } catch {
        return "";
      }
    })
    .join("\n");

const applets = busyboxFolder();
const PATHS = {
  curl: "/usr/bin:/bin",
  wget: `${folderOfPrograms({ wget: "wget" })}:${applets}`,
  BusyBox: applets,
  // BusyBox 1.35's own TLS cannot agree with an OpenSSL 3 server, so it needs this helper.
  "BusyBox and openssl": `${folderOfPrograms({ openssl: "openssl" })}:${applets}`,
};

/** Runs a suite on hosts that have only these clients, and checks that no temporary file is left. */
export function withClients(clients, title, suite) {
  for (const client of clients) {
    describe(`${title} with ${client}`, () => {
      const temporary = scratch();
      const host = shellHost(`env -i PATH=${PATHS[client]} HOME=${scratch()} TMPDIR=${temporary}`);
      afterEach(() => assert.deepEqual(readdirSync(temporary), []));
      const modules = [...networkModules, ...fileModules].map((module) => [
        module.name,
        (args, options) => runModule(host, module, args, options),
      ]);
      suite(Object.fromEntries(modules), client, host);
    });
  }
}

export const ALL = ["curl", "wget", "BusyBox"];
export const FULL = ["curl", "wget"];
