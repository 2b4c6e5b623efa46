import { randomBytes } from "node:crypto";
import { messageOf } from "../../engine/errors.ts";
import { ApiError, type Api } from "./api.ts";
import { shortened, timestamp } from "./conditions.ts";
import { EVENT, type Event } from "./kinds.ts";
import type { Log } from "./log.ts";
import { keyOf, type Kind, type KubeObject } from "./objects.ts";

const LONGEST_MESSAGE = 1024;

/** Writes the Events that `kubectl describe` shows. */
export class Events {
  readonly #api: Api;
  readonly #log: Log;

  constructor(api: Api, log: Log) {
    this.#api = api;
    this.#log = log;
  }

  /** Returns at once. An Event that cannot be written is only in the log. */
  record(
    { apiVersion, kind }: Kind,
    { metadata }: KubeObject,
    type: Event["type"],
    reason: string,
    text: string,
  ): void {
    const { name, namespace, uid } = metadata;
    const message = shortened(text, LONGEST_MESSAGE);
    const fields = { kind, object: keyOf(metadata), reason };
    this.#log[type === "Warning" ? "warn" : "info"](fields, "%s", message);
    const now = timestamp();
    this.#api
      .create(EVENT, {
        metadata: {
          name: `${name.slice(0, 200).replace(/[-.]+$/, "")}.${randomBytes(8).toString("hex")}`,
          namespace: namespace || "default",
        },
        involvedObject: { apiVersion, kind, name, namespace, uid },
        type,
        reason,
        message,
        source: { component: "keelson" },
        firstTimestamp: now,
        lastTimestamp: now,
        count: 1,
      })
      .catch((error) => {
        if (error instanceof ApiError && error.causes.includes("NamespaceTerminating")) return;
        this.#log.warn({ ...fields, error: messageOf(error) }, "Could not record an Event");
      });
  }
}
