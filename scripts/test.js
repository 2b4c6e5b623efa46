// Runs the tests in two processes, since the controller's and the real cluster's both spend most of their time waiting.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

const CONTROLLER = "test/controller/**/*.test.ts";
const mocha = (args, stdio) => spawn("npx", ["mocha", ...args, ...process.argv.slice(2)], { stdio });
const statusOf = async (child) => (await once(child, "exit"))[0] ?? 1;

const rest = mocha(["test/**/*.test.ts", "--ignore", CONTROLLER], "inherit");
const controller = mocha([CONTROLLER], ["ignore", "pipe", "inherit"]);
const [report, ...statuses] = await Promise.all([
  text(controller.stdout),
  statusOf(rest),
  statusOf(controller),
]);
process.stdout.write(report);
process.exitCode = statuses.some((status) => status !== 0) ? 1 : 0;
