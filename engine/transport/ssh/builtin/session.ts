import { Duplex } from "node:stream";
import type { Client, ClientChannel } from "ssh2";
import type { Link } from "../../transport.ts";
import type { Session } from "../dialer.ts";

export interface Ssh2Session extends Session {
  /** Has the host open a TCP connection. The stream behaves like a socket that is connecting. */
  readonly tunnel: (address: string, port: number) => Duplex;
}

function linkOver(channel: ClientChannel, client: Client, lostBy: Session["lostBy"]): Link {
  const ended = new Promise<Error | undefined>((resolve) => {
    // A paused channel does not tell of its close, so the connection is watched too.
    const end = () => {
      client.off("close", end);
      resolve(lostBy());
    };
    client.on("close", end);
    channel.once("exit", end).once("close", end);
  });
  channel.on("error", () => {}); // `ended` tells of it.
  return {
    stdin: channel,
    stdout: channel,
    stderr: channel.stderr,
    ended,
    close: () => void channel.destroy(),
  };
}

/** The parts of ssh2 that can send a message without effect. Its interface has no way to. */
interface Internals {
  readonly outgoing: { readonly id: number; readonly state: string };
  readonly _client: { readonly _protocol: { channelWindowAdjust(id: number, bytes: number): void } };
}

/**
 * On a connection that only forwards, sshd leaves Nagle's algorithm on, and holds the second packet of an answer
 * until TCP acknowledges the first: 40 ms later, unless we send something.
 */
function acknowledge(channel: ClientChannel): void {
  const { outgoing, _client } = channel as unknown as Internals;
  if (outgoing.state === "open") _client._protocol.channelWindowAdjust(outgoing.id, 0);
}

/** A bare channel would not do: destroying one waits for the other side, which may be gone. */
class Tunnel extends Duplex {
  /** ssh2 waits for "connect" while this is set. */
  connecting = true;
  #channel: ClientChannel | undefined;
  #acknowledgement: NodeJS.Immediate | undefined;

  constructor(client: Client, address: string, port: number) {
    super();
    const close = () => this.destroy();
    client.once("close", close);
    this.once("end", close).once("close", () => client.off("close", close));
    try {
      client.forwardOut("127.0.0.1", 0, address, port, (error, channel) => {
        if (!error) return this.#attach(channel);
        this.destroy(new Error(`the jump host says: ${error.message.replace(/^.*?failure: /, "")}`));
      });
    } catch {
      close(); // The jump host has just gone.
    }
  }

  #attach(channel: ClientChannel): void {
    channel.on("error", () => this.destroy());
    if (this.destroyed) return void channel.resume().destroy();
    this.#channel = channel;
    channel.on("end", () => this.push(null));
    channel.on("data", (bytes: Buffer) => {
      this.#acknowledgement ??= setImmediate(() => {
        this.#acknowledgement = undefined;
        acknowledge(channel);
      });
      if (!this.push(bytes)) channel.pause();
    });
    this.connecting = false;
    this.emit("connect");
  }

  #skipAcknowledgement(): void {
    clearImmediate(this.#acknowledgement);
    this.#acknowledgement = undefined;
  }

  override _read(): void {
    this.#channel?.resume();
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.#skipAcknowledgement();
    if (this.#channel?.write(bytes) === false) this.#channel.once("drain", done);
    else done();
  }

  override _final(done: () => void): void {
    done();
    this.destroy();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#skipAcknowledgement();
    this.#channel?.removeAllListeners("data").resume().destroy();
    done(error);
  }
}

export function sessionOver(client: Client, lostBy: Session["lostBy"], end: () => void): Ssh2Session {
  client.setMaxListeners(0);
  return {
    lostBy,
    end,
    execute: (command) =>
      new Promise((resolve, reject) => {
        client.exec(command, (error, channel) =>
          error ? reject(error) : resolve(linkOver(channel, client, lostBy)),
        );
      }),
    tunnel: (address, port) => new Tunnel(client, address, port),
  };
}
