// A bare lab host with the programs that the tests of registries and networks run on it.
import { join } from "node:path";
import { localTransport } from "../../engine/transport/local.ts";
import { quote } from "../../engine/transport/script.ts";
import { ShellHost } from "../../engine/transport/shell/host.ts";
import { cached } from "../lab/cache.ts";
import { run } from "../lab/commands.ts";
import { Lab } from "../lab/lab.ts";

/** `files` maps paths on the host to paths here. `host` is a shell on it, over sshd. */
export async function hostWith(name, files) {
  const layer = await cached(`${name}-layer`, files, async (folder) => {
    for (const [path, source] of Object.entries(files))
      await run(["install", "-D", source, join(folder, path)]);
  });
  const lab = await Lab.create(name, { hosts: 1, layers: [layer] });
  const [machine] = lab.hosts;
  const local = localTransport({});
  const ssh = lab.hub.command(lab.sshCommand(machine, "root"));
  const start = (command) => local.start([...ssh, command].map(quote).join(" "));
  const transport = { ...local, user: "root", isLocal: false, start };
  const host = new ShellHost({ hostName: machine.name, transport, become: undefined, warn() {} });
  async function destroy() {
    await host.close(new Error("The tests are over"));
    await lab.destroy();
  }
  return { lab, machine, host, destroy };
}
