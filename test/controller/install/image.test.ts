import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "mocha";
import { HOME } from "../../../controller/install/pod.ts";
import { run } from "../../lab/commands.ts";
import { IMAGE_CONFIG } from "../../lab/controller-image.ts";
import { scratch } from "../../support/scratch.ts";

const PROJECT = join(import.meta.dirname, "../../..");

describe("the image", () => {
  it("has files that work apart from the clone", async () => {
    const cwd = scratch();
    await run([process.execPath, "scripts/stage.js", cwd], { cwd: PROJECT });
    const node = (...args) => run([process.execPath, ...args], { cwd });
    assert.equal(await node("-p", "typeof require('ssh2').Client"), "function");
    assert.match(await node("dist/keelson.js", "run", "-i", "a,", "add_node", "--list-tasks"), /play #1/);
  });

  it("starts in the lab as the Dockerfile says", () => {
    const dockerfile = readFileSync(join(PROJECT, "Dockerfile"), "utf8");
    const last = (instruction) => dockerfile.match(new RegExp(`(?<=^${instruction} ).*`, "gm")).at(-1);
    const { User, Entrypoint, Cmd } = IMAGE_CONFIG;
    assert.deepEqual(
      [last("USER"), last("WORKDIR"), JSON.parse(last("ENTRYPOINT")), JSON.parse(last("CMD"))],
      [User, HOME, Entrypoint, Cmd],
    );
  });
});
