import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { PassThrough } from "node:stream";
import { afterEach, beforeEach } from "mocha";
import { Connections } from "../../../engine/transport/connections.ts";
import { Script } from "../../../engine/transport/script.ts";
import { targetOf } from "../../../engine/transport/target.ts";
import { waitFor } from "../../lab/commands.ts";
import { scopeOf } from "../../support/modules.ts";
import { scratch } from "../../support/scratch.ts";

export const target = (variables, name = "node1") => targetOf(name, scopeOf(variables), {});

export async function run(host, source, options) {
  const { status, stdout, stderr } = await host.run(Script.raw(source), options);
  return { status, stdout: stdout.toString(), stderr: stderr.toString() };
}

export const output = async (host, source, options) => (await run(host, source, options)).stdout.trim();

/** Starts a script, and resolves with its first line of output while `done` is still pending. */
export async function begin(host, source, options = {}) {
  const stdout = new PassThrough();
  const done = run(host, source, { ...options, stdout });
  const [line] = await Promise.race([once(stdout, "data"), done.then(() => [""])]);
  return { line: String(line).trim(), done };
}

export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Waits for less time than a test has, so that a failure quotes the condition. */
export const eventually = (condition) => waitFor(String(condition), condition, 20);

/** A scratch folder that every account can write in. */
export function sharedFolder() {
  const folder = scratch();
  chmodSync(dirname(folder), 0o755);
  chmodSync(folder, 0o777);
  return folder;
}

/** Gives each test an empty home and no agent. Returns a maker of Connections that close with the test. */
export function isolate() {
  const opened = [];
  let saved;
  beforeEach(() => {
    saved = { HOME: process.env.HOME, SSH_AUTH_SOCK: process.env.SSH_AUTH_SOCK };
    process.env.HOME = scratch();
    delete process.env.SSH_AUTH_SOCK;
  });
  afterEach(async () => {
    await Promise.all(opened.splice(0).map((connections) => connections.close()));
    for (const [name, value] of Object.entries(saved)) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  });
  return (options = {}) => opened[opened.push(new Connections(options)) - 1];
}
