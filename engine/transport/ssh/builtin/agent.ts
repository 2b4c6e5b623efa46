import type { OpenSSHAgent, ParsedKey } from "ssh2";
import type { Ssh2 } from "./key-files.ts";

export interface AgentKeys {
  readonly keys: readonly ParsedKey[];
  /** Whether it also holds certificates or security keys. */
  readonly holdsForeignKeys: boolean;
}

const FOREIGN = /(-cert-v01|sk-ssh-ed25519|sk-ecdsa-sha2-nistp256)@openssh\.com/;

export function keysInAgent(ssh2: Ssh2, socket: string): Promise<AgentKeys> {
  const agent = new ssh2.OpenSSHAgent(socket);
  // ssh2 silently drops the keys that it cannot use, so we listen in on the answer.
  let answer = "";
  const getStream = agent.getStream.bind(agent);
  agent.getStream = (done) =>
    getStream((error, stream) => {
      stream?.on("data", (bytes: Buffer) => (answer += bytes.toString("latin1")));
      done(error, stream);
    });
  return new Promise((resolve, reject) => {
    agent.getIdentities((error, keys = []) => {
      if (error) return reject(error);
      resolve({
        keys: keys.filter(
          (key): key is ParsedKey => typeof key === "object" && "type" in key && !FOREIGN.test(key.type),
        ),
        holdsForeignKeys: FOREIGN.test(answer),
      });
    });
  });
}

/** ssh2 offers all of an agent's keys in turn; showing it one at a time leaves the choice and order to us. */
export function agentWith(ssh2: Ssh2, socket: string, key: ParsedKey): OpenSSHAgent {
  const agent = new ssh2.OpenSSHAgent(socket);
  agent.getIdentities = (done) => done(undefined, [key]);
  return agent;
}
