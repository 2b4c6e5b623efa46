import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { publicKey } from "../../support/sshd.ts";

/** A TCP relay in front of `sshd`, whose links a test can break. `variables` lead through it. */
export async function startRelay(sshd) {
  const sockets = [];
  let accept = "relay";
  const server = createServer((socket) => {
    sockets.push(socket.on("error", () => {}));
    if (accept === "reset") socket.resetAndDestroy();
    if (accept !== "relay") return;
    const onward = connect(sshd.port, "127.0.0.1").on("error", () => {});
    sockets.push(onward);
    socket.pipe(onward).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  appendFileSync(sshd.knownHosts, `[127.0.0.1]:${port} ${publicKey(sshd.hostKeys.ed25519)}\n`);
  const reset = () => sockets.splice(0).forEach((socket) => socket.destroy());
  return {
    variables: { ...sshd.variables, ansible_port: port },
    reset,
    silence: () => sockets.forEach((socket) => socket.unpipe()),
    /** What becomes of new connections: "relay", "reset" or "ignore". */
    accept: (how) => void (accept = how),
    stop: () => (server.close(), reset()),
  };
}
