import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterEach } from "mocha";
import { UnreachableError } from "../../../../engine/errors.ts";
import { scratch } from "../../../support/scratch.ts";

/** The values of ansible_connection for ssh2 and for the system's ssh. */
export const CLIENTS = ["ssh", "openssh"];

/** For sshd_config. OpenSSH's own first choice takes most of a login's time. */
export const QUICK = "KexAlgorithms curve25519-sha256";

export const unreachable = (work, message) =>
  assert.rejects(work, (error) => (assert.match(error.message, message), error instanceof UnreachableError));

/** Servers and agents that end with each test. */
export function fixtures() {
  const cleanups = [];
  afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

  async function startAgent(keys) {
    process.env.SSH_AUTH_SOCK = `${scratch()}/agent`;
    const agent = spawn("ssh-agent", ["-D", "-a", process.env.SSH_AUTH_SOCK]);
    cleanups.push(() => agent.kill());
    await once(agent.stdout, "data");
    execFileSync("ssh-add", ["-q", ...keys]);
  }

  async function listen(serve) {
    const sockets = [];
    const server = createServer({ noDelay: true }, (socket) =>
      sockets.push(...[socket, serve(socket) ?? []].flat().map((end) => end.on("error", () => {}))),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    cleanups.push(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
    return { sockets, ansible_port: server.address().port };
  }

  /** A relay whose sockets a test can reset or silence. */
  const relayTo = (port) =>
    listen((socket) => {
      const onward = connect({ port, host: "127.0.0.1", noDelay: true });
      return socket.pipe(onward).pipe(socket) && onward;
    });

  return { cleanups, listen, relayTo, startAgent };
}
