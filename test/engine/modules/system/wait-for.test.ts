import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { describe, it } from "mocha";
import { waitFor } from "../../../../engine/modules/system/wait-for.ts";
import { runModule } from "../../../support/modules.ts";
import { scratch } from "../../../support/scratch.ts";
import { busyboxFolder, folderOfPrograms, hostWithPath } from "../commands/shells.ts";

async function listen(onConnection) {
  const server = createServer((socket) => onConnection(socket.on("error", () => {}).resume()));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { server, port: server.address().port };
}

describe("wait_for", () => {
  const hosts = {
    bash: hostWithPath(() => process.env.PATH),
    BusyBox: hostWithPath(busyboxFolder),
    "only coreutils": hostWithPath(() => folderOfPrograms({ sh: "dash", cat: "cat" })),
  };
  const run = (args, options?) => runModule(hosts.bash, waitFor, args, options);

  it("waits for text in a file", async () => {
    const path = `${scratch()}/-a $b`;
    setTimeout(() => writeFileSync(path, "first\nport 80\n"), 100);
    const result = await run({ path, search_regex: "^(?P<key>port) (\\d+)$", timeout: 20 });
    assert.deepEqual([result.changed, result.failed, result.match_groups], [false, false, ["port", "80"]]);
    assert.deepEqual(result.match_groupdict, { key: "port" });
    assert.equal((await run({ path, timeout: 0 })).roundTrips, 1);
  });

  it("gives up with a message", async () => {
    const path = scratch();
    const result = await run({ path, state: "absent", timeout: 0.1 });
    assert.deepEqual(
      [result.failed, result.changed, result.msg],
      [true, false, `Timeout when waiting for ${path} to be absent`],
    );
    assert.equal((await run({ path: `${path}/none`, timeout: 0, msg: "gave up" })).msg, "gave up");
  });

  it("is skipped in check mode", async () => {
    const { skipped, roundTrips } = await run({ path: "/none" }, { check: true });
    assert.deepEqual([skipped, roundTrips], [true, 0]);
  });

  for (const [tools, host] of Object.entries(hosts)) {
    it(`sees a port open and close with ${tools}`, async () => {
      const { server, port } = await listen(() => {});
      const holds = async (state) => !(await runModule(host, waitFor, { port, state, timeout: 0 })).failed;
      assert.deepEqual([await holds("started"), await holds("stopped")], [true, false]);
      server.close();
      assert.deepEqual([await holds("started"), await holds("stopped")], [false, true]);
    });
  }

  for (const tools of ["bash", "BusyBox"]) {
    it(`reads a greeting that comes in pieces with ${tools}`, async () => {
      const { server, port } = await listen((socket) => {
        socket.allowHalfOpen = true;
        socket.write("hello ");
        setTimeout(() => socket.end("v42"), 50);
      });
      const result = await runModule(hosts[tools], waitFor, {
        port,
        search_regex: "hello v(\\d+)",
        timeout: 20,
      });
      server.close();
      assert.deepEqual(result.match_groups, ["42"]);
    });
  }

  it("never takes a missing tool for a closed port", async () => {
    const args = { host: "127.0.0.2", port: 9, state: "stopped" };
    await assert.rejects(runModule(hosts["only coreutils"], waitFor, args), /takes bash or nc/);
  });
});
