import assert from "node:assert/strict";
import { PassThrough, Writable } from "node:stream";
import { it } from "mocha";
import { localTransport } from "../../../../engine/transport/local.ts";
import { Script } from "../../../../engine/transport/script.ts";
import { Shell } from "../../../../engine/transport/shell/shell.ts";

it("a shell prompts a link that holds part of each answer back", async () => {
  const local = localTransport({});
  let held;
  async function start(command) {
    const link = await local.start(command);
    held = link.stderr.pipe(new PassThrough());
    const stdin = new Writable({
      write(bytes, _, done) {
        if (bytes.toString() === "\n") held.resume();
        link.stdin.write(bytes, done);
      },
    });
    return { ...link, stdin, stderr: held, needsPrompting: true };
  }
  const transport = { ...local, isLocal: false, start };
  const shell = await Shell.open(
    { hostName: "far", transport, become: undefined, warn() {} },
    { spare: false },
  );
  for (const stdin of ["short", "long".repeat(500_000), "short again"]) {
    held.pause();
    const { status, stdout, stderr } = await shell.run(Script.raw("cat; echo done >&2"), { stdin });
    assert.deepEqual([status, stdout.toString() === stdin, stderr.toString()], [0, true, "done\n"]);
  }
  shell.close(new Error("The test is over"));
});
