import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, it } from "mocha";
import { eventually, isolate, isRunning, output, target } from "./support.ts";

const CONNECTIONS = new URL("../../../engine/transport/connections.ts", import.meta.url);

/** Another program, in a process group of its own, which runs `source` locally and never closes. */
function program(source, become) {
  const code = `
    const { Connections } = await import("${CONNECTIONS}");
    process.on("SIGINT", () => console.log("interrupted"));
    const host = new Connections({}).host({ connection: "local", name: "here" }, ${JSON.stringify(become)});
    await host.run({ source: ${JSON.stringify(source)} }, { stdout: process.stdout });`;
  const child = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", code], {
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  return { child, nextLine: async () => String(await once(child.stdout, "data")).trim() };
}

describe("the local transport", () => {
  const connect = isolate();

  for (const become of [undefined, { user: "nobody" }]) {
    it(`is spared Ctrl-C, yet ends with a killed program${become ? ", through sudo" : ""}`, async () => {
      const { child, nextLine } = program("sh -c 'echo $$; exec sleep 60'", become);
      const pid = await nextLine();
      process.kill(-Number(child.pid), "SIGINT");
      assert.equal(await nextLine(), "interrupted");
      const wasSpared = isRunning(pid);
      child.kill("SIGKILL");
      assert.ok(wasSpared);
      await eventually(() => !isRunning(pid));
    });
  }

  it("lets a program end while its shell is idle", async () => {
    const { child, nextLine } = program("echo $$");
    const [pid, [status]] = await Promise.all([nextLine(), once(child, "exit")]);
    assert.equal(status, 0);
    await eventually(() => !isRunning(pid));
  });

  it("keeps its shell after a foreign script that leaves nothing behind, and has the login's umask", async () => {
    const host = connect().host(target({ ansible_connection: "local" }));
    const shells = new Set();
    for (let count = 0; count < 20; count++)
      shells.add(await output(host, "/bin/echo $$", { foreign: true }));
    // Other programs on the machine can make the shell doubt now and then.
    assert.ok(shells.size < 20);
    assert.equal(parseInt(await output(host, "umask"), 8), process.umask());
  });
});
