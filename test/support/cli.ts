import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const KEELSON = fileURLToPath(new URL("../../dist/keelson.js", import.meta.url));

/** Starts a program. `output()` is what it has printed so far, and `done` gives its status and both streams. */
export function start([program, ...args], options = {}) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "pipe"], ...options });
  const streams = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (streams[name] += text));
  const done = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (status) => resolve({ status, ...streams }));
  });
  return { child, done, output: () => streams.stdout };
}

/** Runs the built CLI to its end. */
export function keelson(args, { input = "", ...options } = {}) {
  const { child, done } = start([process.execPath, KEELSON, ...args], options);
  child.stdin.on("error", () => {}).end(input);
  return done;
}
