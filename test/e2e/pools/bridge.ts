import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";

/** Passes connections from `from` on to `to`. Its source also runs in another process. */
function relay(net, from, to) {
  const server = net.createServer((near) => {
    const far = net.connect(to);
    near
      .on("error", () => far.destroy())
      .pipe(far.on("error", () => near.destroy()))
      .pipe(near);
  });
  return server.listen(from);
}

/** Makes a port of this machine's loopback answer on the loopback of a lab's hub too. Gives what ends that. */
export async function bridgeInto(lab, port: number) {
  const [socket, address] = [{ path: join(lab.folder, `bridge-${port}`) }, { host: "127.0.0.1", port }];
  const outer = relay({ connect, createServer }, socket, address).unref();
  const source = `(${String(relay)})(require("net"), ${JSON.stringify(address)}, ${JSON.stringify(socket)}).on("listening", console.log)`;
  const [program, ...args] = lab.hub.command([
    "setpriv",
    "--pdeathsig",
    "KILL",
    process.execPath,
    "-e",
    source,
  ]);
  const inner = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  await once(inner.stdout, "data");
  return () => {
    inner.kill();
    outer.close();
  };
}
