import { createServer } from "node:net";
import { fileURLToPath } from "node:url";

/** `kind` is OpenSSH's: "confirm", "none" for a notice, or empty. */
export type Answerer = (prompt: string, kind: string) => Promise<string>;

/**
 * Takes the questions of an `ssh` that runs with `environment`. One that has no answer is left open for `fail` to
 * end the process, because `ssh` would take a closed one for an empty password, and send that.
 */
export function serveAskpass(path: string, answer: Answerer, fail: (error: unknown) => void) {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let request = "";
    socket
      .unref()
      .setEncoding("utf8")
      .on("error", () => {}) // `ssh` has lost interest.
      .on("data", (text: string) => (request += text))
      .on("end", () => {
        const [kind = "", ...prompt] = request.split(":");
        answer(prompt.join(":"), kind).then((text) => socket.end(`${text}\n`), fail);
      });
    server.once("abandon", () => socket.destroy());
  });
  server.on("error", fail).listen(path).unref();
  return {
    environment: {
      SSH_ASKPASS: fileURLToPath(new URL("askpass.sh", import.meta.url)),
      SSH_ASKPASS_REQUIRE: "force",
      KEELSON_ASKPASS_NODE: process.execPath,
      KEELSON_ASKPASS_SOCKET: path,
    },
    close: () => void server.close().emit("abandon"),
  };
}
